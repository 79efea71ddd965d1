// Package untranslated keeps kubectl from loading the translations of its help.
// Helm's commands link kubectl's get, which would load them at every start, and
// never show that help.
//
// Go initialises this package first because its path sorts before kubectl's,
// and because it imports nothing else.
package untranslated

import "k8s.io/kubectl/pkg/util/i18n"

// Skipped says that kubectl asked for its translations here, and did not load them.
var Skipped bool

func init() {
	// If it is too late, only time is lost.
	_ = i18n.SetLoadTranslationsFunc(func() error {
		Skipped = true
		return nil
	})
}

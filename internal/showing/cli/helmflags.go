package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	helmcli "helm.sh/helm/v4/pkg/cli"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
)

// takeGlobalFlags lets Helm's global flags stand before or after any command.
// A command that has a use for one defines it again.
func takeGlobalFlags(root *cobra.Command) {
	helmcli.New().AddFlags(root.PersistentFlags())
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
}

// alwaysFlags adds switches that ask for what refit does anyway.
func (c *command) alwaysFlags(names ...string) {
	for _, name := range names {
		c.Flags().Bool(name, false, "refit always does this")
	}
}

// forceFlags adds those of Helm's flags that choose how objects are written.
func (c *command) forceFlags() {
	f := c.Flags()
	for _, name := range []string{"force", "force-replace", "recreate-pods"} {
		f.Bool(name, false, "lifts no blocker and deletes no data; see --allow")
	}
	f.Bool("force-conflicts", false, "overwrite a Secret's values that somebody else wrote, after a backup")
	f.String("server-side", "auto", "refit applies on the server wherever it can")
	// It is a switch in Helm's install, and takes the next word elsewhere.
	if c.Name() == "install" {
		f.Lookup("server-side").NoOptDefVal = "true"
	}
	c.alwaysFlags("cleanup-on-fail")
}

// value returns a flag's value, or nothing if the command lacks the flag.
func (c *command) value(name string) string {
	if f := c.Flags().Lookup(name); f != nil {
		return f.Value.String()
	}
	return ""
}

func (c *command) on(name string) bool { return c.value(name) == "true" }

// oneOf checks a flag that takes one of some words.
func (c *command) oneOf(name string, words ...string) error {
	if value := c.value(name); c.Flags().Changed(name) && !slices.Contains(words, value) {
		return fmt.Errorf("--%s %s: use %s", name, value, strings.Join(words, ", "))
	}
	return nil
}

// flagNotes says which of the given flags do less than in Helm.
func (c *command) flagNotes() (notes []refit.Finding) {
	const noForce = " lifts no blocker and deletes no data. refit replaces objects with immutable fields by itself, and each other risk has its own --allow."
	for _, note := range []struct {
		applies bool
		message string
	}{
		{c.on("force"), "--force" + noForce},
		{c.on("force-replace"), "--force-replace" + noForce},
		{c.on("recreate-pods"), "--recreate-pods deletes no pods, as Helm 4 does not. To restart them, run `kubectl rollout restart`."},
		{c.value("server-side") == "false", "--server-side=false changes nothing. refit applies on the server, and patches what that would refuse."},
		{c.on("cleanup-on-fail") && c.opts.NoUndo, "--cleanup-on-fail is part of the undo, which is turned off. What a failed run created stays."},
		{c.on("show-secrets") || c.on("show-secrets-decoded"), "Secrets' values stay hidden, whatever the flags."},
	} {
		if note.applies {
			notes = append(notes, check.HelmFlag.Note(refit.ObjectID{}, note.message))
		}
	}
	return notes
}

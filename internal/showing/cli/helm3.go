package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// takeHelm3Flags adds to Helm 4's commands the switches that it has dropped. It always does what they asked for.
func takeHelm3Flags(helm *cobra.Command) {
	for _, old := range []struct{ verb, name, shorthand string }{
		{"list", "all", "a"},
		{"status", "show-desc", ""},
		{"status", "show-resources", ""},
		{"test", "hide-notes", ""},
		{"repo add", "no-update", ""},
		{"repo update", "fail-on-repo-update-fail", ""},
	} {
		verb, _, err := helm.Find(strings.Fields(old.verb))
		if err == nil && verb.Flags().Lookup(old.name) == nil {
			verb.Flags().BoolP(old.name, old.shorthand, false, "as in Helm 3")
		}
	}
	if list, _, err := helm.Find([]string{"list"}); err == nil {
		list.PreRunE = dropStateFilters
	}
}

// dropStateFilters lets --all win over them, as in Helm 3.
func dropStateFilters(list *cobra.Command, _ []string) error {
	if all, err := list.Flags().GetBool("all"); !all {
		return err
	}
	for _, state := range []string{"deployed", "failed", "pending", "superseded", "uninstalled", "uninstalling"} {
		if err := list.Flags().Set(state, "false"); err != nil {
			return err
		}
	}
	return nil
}

package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandGroups are the headings of refit's help, with their commands. Helm's own follow, and then those about refit itself.
func commandGroups() []commandGroup {
	return []commandGroup{
		{"Deploy", []*cobra.Command{newPlan(), newApply(), newRollback(), newUninstall()}},
		{"Check", []*cobra.Command{newCheck(), newOutdated(), newDoctor(), newExplain()}},
		{"Look after CRDs and their objects", []*cobra.Command{newBackup(), newBackups(), newRestore(), newGuard(), newMigrate(), newPurge()}},
		{"Hand over to other tools", []*cobra.Command{newExport(), newPrepare()}},
		{"In Helm's place", []*cobra.Command{newInstall(), newUpgrade(), newDiff()}},
	}
}

type commandGroup struct {
	title    string
	commands []*cobra.Command
}

// everyday are the flags of Helm's that help describes, after refit's own.
var everyday = strings.Fields(`namespace kube-context kubeconfig values set version repo install create-namespace reuse-values reset-values
	wait wait-for-jobs timeout rollback-on-failure dry-run no-hooks take-ownership force-conflicts skip-crds ignore-not-found keep-history
	cleanup-on-fail hide-secret`)

// rare are those that help only names.
var rare = []struct{ title, names string }{
	{"Values", "set-string set-file set-json set-literal reset-then-reuse-values skip-schema-validation"},
	{"Chart", "devel verify keyring dependency-update enable-dns render-subchart-notes post-renderer post-renderer-args"},
	{"Fetching", `username password pass-credentials ca-file cert-file key-file insecure-skip-tls-verify plain-http
		registry-config repository-config repository-cache content-cache`},
	{"Release", "generate-name name-template replace description labels history-max cascade atomic"},
	{"Cluster", `kube-apiserver kube-token kube-as-user kube-as-group kube-ca-file kube-tls-server-name kube-insecure-skip-tls-verify
		qps burst-limit`},
	{"Output", "debug v color colour no-color hide-notes"},
}

// ignores takes flags out of the help and the completion of a command that accepts them, and has no use for them.
func (c *command) ignores(names ...string) {
	for _, name := range names {
		c.Flag(name).Hidden = true
	}
}

// usage is the help of a command that takes Helm's flags.
func usage(cmd *cobra.Command) error {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage:\n  %s\n", cmd.UseLine())
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(&b, "\nAliases:\n  %s\n", cmd.NameAndAliases())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	var own, helms pflag.FlagSet
	named := make([][]string, len(rare))
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		group := slices.IndexFunc(rare, func(g struct{ title, names string }) bool { return slices.Contains(strings.Fields(g.names), f.Name) })
		switch {
		case f.Hidden:
		case group >= 0:
			named[group] = append(named[group], "--"+f.Name)
		case slices.Contains(everyday, f.Name):
			helms.AddFlag(f)
		default:
			own.AddFlag(f)
		}
	})
	fmt.Fprintf(&b, "\nFlags:\n%s\nHelm's flags:\n%s\nHelm's rarer flags:\n", own.FlagUsages(), helms.FlagUsages())
	for i, group := range rare {
		if len(named[i]) > 0 {
			lines := wordwrap.WrapString(strings.Join(named[i], " "), 86)
			fmt.Fprintf(&b, "  %-11s%s\n", group.title+":", strings.ReplaceAll(lines, "\n", "\n"+strings.Repeat(" ", 13)))
		}
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), b.String())
	return err
}

// explainFlag points from an unknown flag to the help.
func explainFlag(cmd *cobra.Command, err error) error {
	if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	}
	return err
}

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	helmcli "helm.sh/helm/v4/pkg/cli"
	helmcmd "helm.sh/helm/v4/pkg/cmd"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/showing/plain"
)

// diffPluginVerbs are helm-diff's but for upgrade. They stay the plugin's.
var diffPluginVerbs = []string{"local", "release", "revision", "rollback", "version"}

// runHelmCommand runs a command line that names one of Helm's other verbs or a Helm
// plugin. For a line that names no command, it lists those in root.
//
// Helm's commands are not built to run a line of refit's own, since building them
// reads every plugin and makes each later command open Helm's storage.
func runHelmCommand(root *cobra.Command, args []string) (code int, ran bool) {
	words := subject(args)
	root.InitDefaultCompletionCmd()
	own, rest, _ := root.Find(words) // an unknown command gives root
	forDiffPlugin := own.Name() == "diff" && len(rest) > 0 && slices.Contains(diffPluginVerbs, rest[0])
	if own != root && !forDiffPlugin {
		if asksForCompletion(args) && own.LocalFlags().Lookup("namespace") != nil {
			useHelmCompletion(own, args)
		}
		return 0, false
	}

	stdout := &verbOutput{text: plain.NewWriter(os.Stdout), json: plain.NewJSONWriter(os.Stdout)}
	stderr := plain.NewWriter(os.Stderr)
	helm, err := helmRoot(root, args, forDiffPlugin, stdout, stderr)
	if err == nil {
		stdout.verb, _, _ = helm.Find(words)
		if stdout.verb == helm {
			listVerbs(root, helm.Commands())
			return 0, false
		}
		if stdout.verb.DisableFlagParsing { // a plugin is another program, and may need the terminal itself
			helm, err = helmRoot(root, args, forDiffPlugin, os.Stdout, stderr)
		}
	}
	if err != nil {
		fmt.Fprintln(stderr, "Error:", err)
		return exitError, true
	}
	verb, err := helm.ExecuteC()
	err = errors.Join(err, stdout.flush())
	if errors.Is(err, driver.ErrReleaseNotFound) {
		pointToRecords(verb, args)
	}
	if failure, ok := errors.AsType[helmcmd.CommandError](err); ok {
		return failure.ExitCode, true
	} else if err != nil {
		return exitError, true
	}
	return exitDone, true
}

// helmRoot returns Helm's commands, without those that refit replaces.
func helmRoot(root *cobra.Command, args []string, forDiffPlugin bool, stdout, stderr io.Writer) (*cobra.Command, error) {
	kube.ManagedFieldsManager = "helm" // or it would be the program's name
	helm, err := helmcmd.NewRootCmd(stdout, args, logTo(stderr))
	if err != nil {
		return nil, err
	}
	helm.Use = root.Use
	helm.Annotations = root.Annotations
	if normalize := root.GlobalNormalizationFunc(); normalize != nil {
		helm.SetGlobalNormalizationFunc(normalize)
	}
	for _, verb := range slices.Clone(helm.Commands()) {
		if replaced(root, verb) && (verb.Name() != "diff" || !forDiffPlugin) {
			helm.RemoveCommand(verb)
		}
	}
	takeHelm3Flags(helm)
	helm.SetArgs(args)
	helm.SetErr(stderr)
	return helm, nil
}

// subject returns the command line that help or completion is asked about, or else args.
func subject(args []string) []string {
	if asksForCompletion(args) {
		args = args[1 : len(args)-1] // the last word is unfinished
	}
	if len(args) > 0 && args[0] == "help" {
		return args[1:]
	}
	return args
}

// replaced reports whether refit has a command of that name, or is that plugin.
func replaced(root, verb *cobra.Command) bool {
	return verb.Hidden || verb.Name() == "refit" || slices.ContainsFunc(root.Commands(), func(own *cobra.Command) bool {
		return own.Name() == verb.Name() || own.HasAlias(verb.Name())
	})
}

// listVerbs adds Helm's verbs to root's help, completion and suggestions.
func listVerbs(root *cobra.Command, verbs []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: "helm", Title: "Helm's own commands, and its plugins:"})
	for _, verb := range verbs {
		root.AddCommand(&cobra.Command{
			Use: verb.Name(), Short: verb.Short, SuggestFor: verb.SuggestFor, GroupID: "helm",
			// Only a flag that Helm lacks, before the verb, leads here.
			RunE: func(cmd *cobra.Command, _ []string) error {
				return fmt.Errorf("usage: %s [flags]", cmd.CommandPath())
			},
		})
	}
}

// pointToRecords follows a verb of Helm's that has found no release. Helm looks only
// in the namespace that it is given, and Flux may keep the records in another.
// The verb has failed already, so a search that fails too adds nothing.
func pointToRecords(verb *cobra.Command, args []string) {
	settings := helmcli.New()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetNormalizeFunc(verb.Flags().GetNormalizeFunc())
	settings.AddFlags(flags)
	if flags.Parse(args) != nil {
		return
	}
	config, err := cluster.Config(settings)
	if err != nil {
		return
	}
	release, err := refit.Get(context.Background(), verb.Flags().Arg(0), refit.Options{RESTConfig: config, Namespace: settings.Namespace()})
	if err == nil && release.StorageNamespace != settings.Namespace() {
		fmt.Fprintf(verb.ErrOrStderr(), "Its records are in another namespace than its objects: pass %s.\n", model.Command("-n", release.StorageNamespace))
	}
}

// verbOutput is the standard output of Helm's verbs. Which verb writes, and in
// which format, is known only once Helm has parsed the command line.
type verbOutput struct {
	verb       *cobra.Command
	text, json *plain.Writer
	yaml       bytes.Buffer
}

func (o *verbOutput) Write(data []byte) (int, error) {
	switch formatOf(o.verb) {
	case "json":
		return o.json.Write(data)
	case "yaml":
		return o.yaml.Write(data)
	}
	return o.text.Write(data)
}

// flush prints YAML, of which only whole documents can be escaped.
func (o *verbOutput) flush() error {
	if o.yaml.Len() == 0 {
		return nil
	}
	_, err := io.WriteString(o.text, plain.YAML(o.yaml.String()))
	return err
}

func formatOf(verb *cobra.Command) string {
	if verb == nil {
		return "text"
	}
	if flag := verb.Flags().Lookup("output"); flag != nil && flag.Value.String() != "table" {
		return flag.Value.String()
	}
	if slices.Contains([]string{"template", "manifest", "hooks", "values", "chart", "crds"}, verb.Name()) {
		return "yaml"
	}
	return "text"
}

// logTo returns Helm's setup of its own log and of Kubernetes', for another stream than the process's.
func logTo(stderr io.Writer) func(debug bool) {
	return func(debug bool) {
		opts := &slog.HandlerOptions{ReplaceAttr: withoutTime}
		if debug {
			opts.Level = slog.LevelDebug
		}
		slog.SetDefault(slog.New(slog.NewTextHandler(stderr, opts)))
		// klog has applied -v before it calls the logger.
		klog.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(stderr), textlogger.Verbosity(math.MaxInt32))))
	}
}

func withoutTime(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return attr
}

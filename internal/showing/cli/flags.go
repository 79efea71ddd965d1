package cli

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
)

// connectionFlags takes Helm's own flags for reaching a cluster.
func (c *command) connectionFlags() {
	helm := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	c.settings.AddFlags(helm)
	helm.VisitAll(func(f *pflag.Flag) {
		if slices.Contains([]string{"namespace", "qps", "burst-limit", "debug"}, f.Name) || strings.HasPrefix(f.Name, "kube") {
			c.Flags().AddFlag(f)
		}
	})
	c.Flag("namespace").Usage = "the release's namespace"
	c.Flag("kube-token").DefValue = "" // help must not print one from the environment
	c.Flags().IntVarP(&c.logLevel, "v", "v", 0, "from level 6, log each request")
}

// writeFlags are those of every command that changes a cluster.
func (c *command) writeFlags() {
	f := c.Flags()
	f.StringVar(&c.opts.BackupFile, "backup", "", "write the backup, if one is needed, to this file or folder")
	f.BoolVar(&c.opts.NoBackup, "no-backup", false, "write no backup")
	c.encryptFlag()
	c.dryRunFlag()
}

func (c *command) encryptFlag() {
	c.Flags().StringArrayVar(&c.opts.EncryptTo, "encrypt-to", nil, "encrypt backups to this public key of age or SSH (default $REFIT_ENCRYPT_TO)")
}

func (c *command) dryRunFlag() {
	c.choice("dry-run", "only plan; the server is asked in any case", &c.opts.DryRun, false,
		map[string]bool{"true": true, "server": true, "client": true, "false": false, "none": false})
}

// releaseFlags are those of the commands that change a release.
func (c *command) releaseFlags() {
	c.writeFlags()
	c.Flags().StringVar(&c.opts.Description, "description", "", "describe the revision in the release's history")
	c.Flags().BoolVar(&c.opts.NoHooks, "no-hooks", false, "run no hooks")
	c.choice("wait", "wait for workloads, or for deletions", &c.opts.NoWait, true,
		map[string]bool{"true": false, "watcher": false, "legacy": false, "false": true, "hookOnly": true})
}

// revisionFlags are those of the commands that write a revision.
func (c *command) revisionFlags() {
	c.releaseFlags()
	c.forceFlags()
	undo := map[string]bool{"true": false, "false": true}
	c.choice("rollback-on-failure", "undo a run that fails", &c.opts.NoUndo, true, undo)
	c.choice("atomic", "the same as --rollback-on-failure", &c.opts.NoUndo, true, undo)
	f := c.Flags()
	f.BoolVar(&c.opts.WaitForJobs, "wait-for-jobs", false, "also wait until the release's Jobs have finished")
	f.IntVar(&c.opts.HistoryMax, "history-max", c.settings.MaxHistory, "the most revisions to keep; 0 keeps all")
	f.BoolVar(&c.opts.WaitForResources, "wait-for-resources", false, "also wait for custom resources, APIServices, PVCs and load balancers")
	f.BoolVar(&c.takeOwnership, "take-ownership", false, "the same as --allow unowned,owned-elsewhere")
}

func (c *command) sourceFlags(o *refit.SourceOptions) {
	c.source = o
	f := c.Flags()
	f.StringSliceVarP(&o.ValueFiles, "values", "f", nil, "a file or URL with values")
	f.StringArrayVar(&o.Set, "set", nil, "set values: key1=val1,key2=val2")
	f.StringArrayVar(&o.SetString, "set-string", nil, "set values as strings")
	f.StringArrayVar(&o.SetFile, "set-file", nil, "set values from files: key=path")
	f.StringArrayVar(&o.SetJSON, "set-json", nil, "set values from JSON")
	f.StringArrayVar(&o.SetLiteral, "set-literal", nil, "set one value to a literal string")
	f.StringVar(&o.Version, "version", "", "the chart's version, or a range")
	f.BoolVar(&o.Devel, "devel", false, "consider pre-release versions too")
	c.fetchFlags(o)
	f.BoolVar(&o.DependencyUpdate, "dependency-update", false, "fetch the chart's dependencies if any is missing")
	f.BoolVar(&o.SkipSchemaValidation, "skip-schema-validation", false, "do not check the values against values.schema.json")
	f.BoolVar(&o.EnableDNS, "enable-dns", false, "let templates resolve names")
	f.BoolVar(&o.RenderSubchartNotes, "render-subchart-notes", false, "add the sub-charts' notes to the chart's")
	f.StringVar(&o.PostRenderer, "post-renderer", "", "a Helm plugin or a program that filters the rendered manifests")
	f.StringArrayVar(&o.PostRendererArgs, "post-renderer-args", nil, "an argument for the post-renderer")
}

// fetchFlags say how a chart is reached.
func (c *command) fetchFlags(o *refit.SourceOptions) {
	f := c.Flags()
	f.StringVar(&o.Repo, "repo", "", "the URL of the chart's repository")
	f.BoolVar(&o.Verify, "verify", false, "verify the chart's signature")
	f.StringVar(&o.Keyring, "keyring", "", "the public keys for --verify (default ~/.gnupg/pubring.gpg)")
	f.StringVar(&o.Username, "username", "", "the repository's or registry's user name")
	f.StringVar(&o.Password, "password", "", "the repository's or registry's password")
	f.BoolVar(&o.PassCredentials, "pass-credentials", false, "pass the credentials to all domains")
	f.StringVar(&o.CAFile, "ca-file", "", "trust this CA when fetching the source")
	f.StringVar(&o.CertFile, "cert-file", "", "the client certificate for fetching the source")
	f.StringVar(&o.KeyFile, "key-file", "", "the client key for fetching the source")
	f.BoolVar(&o.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "do not check certificates when fetching the source")
	f.BoolVar(&o.PlainHTTP, "plain-http", false, "reach the registry over HTTP")
	f.StringVar(&o.RegistryConfig, "registry-config", "", "Helm's registry credentials file")
	f.StringVar(&o.RepositoryConfig, "repository-config", "", "Helm's list of repositories")
	f.StringVar(&o.RepositoryCache, "repository-cache", "", "Helm's cache of repository indexes")
	f.StringVar(&o.ContentCache, "content-cache", "", "Helm's cache of charts")
}

// choice adds a switch that also takes Helm's words for on and off. meanings
// maps each word to what target becomes.
func (c *command) choice(name, usage string, target *bool, on bool, meanings map[string]bool) {
	flag := c.Flags().VarPF(&choice{target: target, meanings: meanings}, name, "", usage)
	flag.NoOptDefVal = "true"
	flag.DefValue = strconv.FormatBool(on)
}

type choice struct {
	target   *bool
	meanings map[string]bool
	word     string // the last that was given
}

// word returns the one that a choice was given, if any.
func (c *command) word(name string) string { return c.Flag(name).Value.(*choice).word }

func (c *choice) Set(word string) error {
	if on, err := strconv.ParseBool(word); err == nil {
		word = strconv.FormatBool(on)
	}
	value, known := c.meanings[word]
	if !known {
		return fmt.Errorf("use %s", strings.Join(slices.Sorted(maps.Keys(c.meanings)), ", "))
	}
	*c.target = value
	c.word = word
	return nil
}

func (c *choice) String() string { return strconv.FormatBool(*c.target == c.meanings["true"]) }
func (*choice) Type() string     { return "bool" }
func (*choice) IsBoolFlag() bool { return true }

// allowFlag is a list with commas whose items may hold commas too, as an object's name can.
type allowFlag struct{ specs *[]string }

func (f allowFlag) Set(list string) error {
	switch {
	case list == "":
	case strings.HasPrefix(list, `"`): // as in any list of Helm's flags
		specs, err := csv.NewReader(strings.NewReader(list)).Read()
		*f.specs = append(*f.specs, specs...)
		return err
	default:
		*f.specs = append(*f.specs, checks.Split(list)...)
	}
	return nil
}

func (f allowFlag) String() string { return "[" + strings.Join(*f.specs, ",") + "]" }
func (allowFlag) Type() string     { return "stringSlice" }

// alwaysFlags adds switches that ask for what refit does anyway.
func (c *command) alwaysFlags(names ...string) {
	for _, name := range names {
		c.Flags().Bool(name, false, "refit always does this")
	}
	c.ignores(names...)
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
	c.ignores("force", "force-replace", "recreate-pods", "server-side")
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
		{c.on("cleanup-on-fail") && c.opts.NoUndo && c.opts.Helm == nil, "--cleanup-on-fail is part of the undo, which is turned off. What a failed run created stays."},
		{c.on("show-secrets") || c.on("show-secrets-decoded"), "Secrets' values stay hidden, whatever the flags."},
	} {
		if note.applies {
			notes = append(notes, check.HelmFlag.Note(refit.ObjectID{}, note.message))
		}
	}
	return notes
}

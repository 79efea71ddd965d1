package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const noForce = "refit has no blanket force: it replaces objects with immutable fields itself, and each other risk has its own --allow (see `refit explain`)"

// alternatives says what to do in place of each Helm flag that refit lacks.
var alternatives = map[string]string{
	"burst-limit":                "use --concurrency",
	"cascade":                    "leave it out: refit deletes in the background, and keeps what holds data",
	"cleanup-on-fail":            "leave it out: a failed run is undone, which deletes what it created",
	"color":                      "colour follows the terminal; set NO_COLOR to turn it off",
	"colour":                     "colour follows the terminal; set NO_COLOR to turn it off",
	"content-cache":              "set HELM_CONTENT_CACHE",
	"debug":                      "use `refit plan --diff` to see what would be applied",
	"dependency-update":          "run `helm dependency update` first",
	"description":                "leave it out: refit describes revisions as Helm does by default",
	"disable-openapi-validation": "leave it out: refit fits CRDs to the server, and an unknown field is only a warning",
	"enable-dns":                 "pass the address as a value",
	"force":                      noForce,
	"force-conflicts":            "leave it out: the source wins a conflict, and the plan names the other manager",
	"force-replace":              noForce,
	"generate-name":              "give the release a name, so that the same command can be run again",
	"hide-notes":                 "use -o json, and leave out the notes field",
	"hide-secret":                "leave it out: refit never prints a Secret's values",
	"install":                    "leave it out, or use `refit upgrade --install`",
	"keep-history":               "save the values with `helm get values` first",
	"labels":                     "set them once with Helm; refit carries a release's labels over",
	"name-template":              "give the release a name, so that the same command can be run again",
	"qps":                        "use --concurrency",
	"recreate-pods":              "run `kubectl rollout restart` afterwards",
	"render-subchart-notes":      "use `helm install --dry-run --render-subchart-notes` to read them",
	"replace":                    "use `refit apply`, which installs over a failed or uninstalled release",
	"server-side":                "leave it out: refit applies on the server wherever it can",
	"skip-schema-validation":     "correct the values, or remove values.schema.json from a copy of the chart",
	"wait-for-jobs":              "make the Job a post-install and post-upgrade hook, or run `kubectl wait` afterwards",
}

// explainFlag refuses a Helm flag by name, with the alternative.
func explainFlag(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	name := unknown.GetSpecifiedName()
	if long, short := map[string]string{"g": "generate-name", "l": "labels", "i": "install"}[name]; short {
		name = long
	}
	if alternative, helms := alternatives[name]; helms {
		return fmt.Errorf("%s does not take Helm's --%s: %s", cmd.CommandPath(), name, alternative)
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

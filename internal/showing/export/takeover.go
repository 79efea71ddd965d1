package export

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// findReplaced returns the HelmRelease of --helmrelease that the export is to replace.
func findReplaced(req Request, opts FluxOptions) (*helmRelease, error) {
	if opts.HelmRelease == "-" && (req.Source.Ref == "-" || slices.Contains(req.Source.Flags.ValueFiles, "-")) {
		return nil, errors.New("standard input can hold only one of the HelmRelease, the source and values")
	}
	all, err := readHelmReleases(source.Spec{Ref: opts.HelmRelease, Stdin: req.Source.Stdin, Settings: req.Source.Settings})
	if err != nil {
		return nil, err
	}
	var matches []*helmRelease
	var names, mismatches []string
	for _, h := range all {
		h.Namespace = cmp.Or(h.Namespace, opts.Namespace)
		if mismatch := h.mismatch(req.Release, opts.Place); mismatch != "" {
			mismatches = append(mismatches, h.String()+" "+mismatch)
		} else {
			matches = append(matches, h)
			names = append(names, h.String())
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%s. An export must match the HelmRelease that it replaces, or Flux uninstalls the release", model.Few(mismatches))
	case 1:
		return matches[0], matches[0].checkReplaceable()
	}
	return nil, fmt.Errorf("the release %s is that of %s; choose one with -n, --name or --flux-namespace", req.Release.Name, model.Few(names))
}

// mismatch says how h contradicts the command line, on which all but the release's name may be empty.
func (h *helmRelease) mismatch(want model.ReleaseID, place Place) string {
	for _, part := range []struct{ flag, has, given string }{
		{"RELEASE", h.release().Name, want.Name},
		{"--namespace", h.release().Namespace, want.Namespace},
		{"--name", h.Name, place.Name},
		{"--flux-namespace", h.Namespace, place.Namespace},
	} {
		if conflict(part.has, part.given) {
			return fmt.Sprintf("needs %s %s, not %s", part.flag, model.Command(part.has), model.Command(part.given))
		}
	}
	return ""
}

func (h *helmRelease) checkReplaceable() error {
	installed := h.installed()
	wanted := h.identity()
	wanted.chart = "" // the export's chart takes its place
	switch version := path.Base(h.APIVersion); {
	case !slices.Contains([]string{"v2beta1", "v2beta2", "v2"}, version):
		return fmt.Errorf("%s has the version %s, and refit knows only v2beta1, v2beta2 and v2", h, version)
	case h.body["sops"] != nil:
		return fmt.Errorf("%s is encrypted with SOPS, and the export would hold values that Flux cannot decrypt", h)
	case h.Namespace == "":
		return fmt.Errorf("%s has no namespace; pass --flux-namespace with the one that it has in the cluster, or %s", h, h.askCluster())
	case strings.Contains(fmt.Sprint(wanted), "${"):
		return fmt.Errorf("%s has a variable in one of its names or namespaces; %s", h, h.askCluster())
	case len(installed.changesTo(wanted)) > 0:
		return fmt.Errorf("the spec of %s already changes %s, so Flux is about to uninstall the release; settle that first",
			h, strings.Join(installed.changesTo(wanted), " and "))
	}
	for _, renderer := range model.Maps(h.body, "spec", "postRenderers") {
		for _, key := range []string{"patchesStrategicMerge", "patchesJson6902"} {
			if len(model.Maps(renderer, "kustomize", key)) > 0 {
				return fmt.Errorf("%s has a post-renderer with %s, which v2 lacks; rewrite that as patches", h, key)
			}
		}
		if slices.ContainsFunc(model.Maps(renderer, "kustomize", "patches"), writesSecret) { // it would be exported as it is
			return fmt.Errorf("%s has a post-renderer that patches a Secret's data, which the export would hold in plain text; pass that by valuesFrom instead", h)
		}
	}
	return nil
}

func (h *helmRelease) askCluster() string {
	return "give --helmrelease the output of `" + model.Command("kubectl", "get", "helmrelease", h.Name, "-n", cmp.Or(h.Namespace, "NAMESPACE"), "-o", "yaml") + "`"
}

// takeOver fills in what the command line has left to h.
func (h *helmRelease) takeOver(req *Request, place *Place) (err error) {
	req.Release = h.release()
	place.Namespace = h.Namespace
	place.Name = h.Name
	if checkName(h.Name) != nil {
		place.Name = "" // the other objects are named after the release
	}
	req.inherited, err = h.values()
	return err
}

// keepChartName makes sure that Flux meets a chart of the name that it has installed.
func (f flux) keepChartName() error {
	if !f.hasRelease() {
		return fmt.Errorf("the source holds only CRDs, so the export has nothing to replace %s with", f.replaced)
	}
	before := f.replaced.installed().chart
	after := f.source.Metadata().Name
	if f.earlier != nil {
		before = cmp.Or(before, f.earlier.id.chart)
	}
	if !f.source.IsChart() {
		after = cmp.Or(before, f.Name)
		f.chart["Chart.yaml"] = wrapperMetadata(after)
	}
	switch {
	case before == after || f.replaced.chartMayChange():
	case before == "":
		f.warn("The file does not say which chart %s has installed. If its name is not %s, Flux uninstalls the release. To have that checked, %s.",
			f.replaced, after, f.replaced.askCluster())
	default:
		return fmt.Errorf("%s has the chart %s, not %s, and Flux uninstalls a release whose chart changes its name", f.replaced, before, after)
	}
	return nil
}

// warnOfOwner is for the Kustomization that applied the HelmRelease.
func (f flux) warnOfOwner() {
	h := f.replaced
	name := h.Labels["kustomize.toolkit.fluxcd.io/name"]
	namespace := h.Labels["kustomize.toolkit.fluxcd.io/namespace"]
	if namespace == f.Namespace && slices.ContainsFunc(f.stages(), func(k object[kustomizationSpec]) bool { return k.Metadata.Name == name }) {
		f.warn("The export has a Kustomization %s/%s, like the one that applied %s. In that one's place, it would prune all else that it applied. "+
			"Set prune: false on the old one and remove it, before you commit the export.", namespace, name, h)
	} else if h.Annotations[fluxPrune] != "disabled" {
		f.warn("Flux uninstalls the release if %s is pruned. Annotate it with %s=disabled in the cluster before you take it out of its old place in Git.",
			h, fluxPrune)
	}
}

const (
	helmReleaseFile = "helmrelease.yaml"
	sourceFile      = "source.yaml"
)

// exported is the HelmRelease of an export for Flux.
type exported struct {
	*helmRelease
	id identity
}

// exportedIn returns nil for an export without a HelmRelease. A file that cannot
// be read or has been spoilt counts as none, since writing over it fails anyway.
func exportedIn(read func(name string) []byte) *exported {
	all, _ := helmReleasesIn(manifest.Split(helmReleaseFile, string(read(path.Join(releaseDir, helmReleaseFile)))))
	if len(all) == 0 {
		return nil
	}
	var copied struct{ Name string }
	var registry object[sourceSpec]
	if chart := all[0].Spec.Chart; chart != nil && chart.Spec.SourceRef.Kind == "GitRepository" {
		_ = yaml.Unmarshal(read(path.Join(path.Base(chart.Spec.Chart), "Chart.yaml")), &copied)
	}
	_ = yaml.Unmarshal(read(path.Join(releaseDir, sourceFile)), &registry)
	_, pushed := path.Split(registry.Spec.URL)
	id := all[0].identity()
	id.chart = cmp.Or(id.chart, copied.Name, pushed)
	return &exported{all[0], id}
}

func (e *exported) hasTakenOver() bool { return e.Annotations[tookOver] != "" }

// checkReplacement refuses files that would end the release of the export in dir, or drop what that has inherited.
func (e *exported) checkReplacement(files Files, dir string) error {
	file := filepath.Join(dir, releaseDir, helmReleaseFile)
	next := exportedIn(func(name string) []byte { return files[name] })
	if next == nil {
		return fmt.Errorf("this export would remove %s, and Flux would uninstall the release; if you mean that, delete %s first", e, file)
	}
	if next.chartMayChange() {
		next.id.chart = ""
	}
	if e.hasTakenOver() && !next.hasTakenOver() {
		return fmt.Errorf("%s has the identity and the settings of a HelmRelease that it replaced; to keep them, pass %s", dir, model.Command("--helmrelease", file))
	}
	if changes := e.id.changesTo(next.id); len(changes) > 0 {
		return fmt.Errorf("this export would change %s, and Flux would uninstall or abandon the release of %s; if you mean that, delete %s first",
			strings.Join(changes, " and "), e, file)
	}
	return nil
}

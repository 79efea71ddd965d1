package repository

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
)

// forAnotherCluster starts the reason why such a unit is skipped.
const forAnotherCluster = "it is for the cluster "

// skippedByFlux says why nothing of a Kustomization or a HelmRelease reaches the cluster in hand, or returns "".
func (t fluxReader) skippedByFlux(obj *unstructured.Unstructured) string {
	switch spec := model.Table(obj.Object, "spec"); {
	case spec["kubeConfig"] != nil:
		return "it has a kubeConfig of its own"
	case spec["suspend"] == true && t.proposed:
		return "it is suspended, and is checked when a change resumes it"
	}
	return ""
}

func (t fluxReader) kustomization(n *node) (func() (*deployer.Content, error), error) {
	k, err := deployer.Decode[kustomizev1.Kustomization](n.Object)
	if err != nil {
		return nil, err
	}
	n.Skipped = t.skippedByFlux(n.Object)
	if n.Skipped != "" {
		return nil, nil
	}
	open, err := t.fluxSource(n, sourceOf(n.Object, "sourceRef"), 0)
	if err != nil {
		return nil, err
	}
	s, err := t.substitution(n, k)
	if err != nil {
		return nil, err
	}
	strict := t.strictSubstitution()
	return func() (*deployer.Content, error) {
		files, err := open()
		if err := cmp.Or(err, refuseHidden(k.Spec.Path)); err != nil {
			return nil, err
		}
		b, err := t.build(files, k.Spec.Path, n.Object, s)
		if err != nil {
			return nil, err
		}
		t.keepGeneratedNames(n, b.objects)
		content := t.placed(b.objects, "")
		content.Faults = map[model.ObjectID]string{}
		for _, o := range content.Objects {
			addCommonMetadata(o.Body, n.Object)
			if names := b.undefined[o.ID.Kind+"/"+o.ID.Name]; len(names) > 0 && strict {
				content.Faults[o.ID] = "It uses variables that are not set, on which Flux fails since 2.9: " + model.Few(names) + "."
			}
			if o.Encrypted && k.Spec.Decryption == nil && model.Is(o.ID, model.Secret) {
				content.Faults[o.ID] = "SOPS has encrypted it, and " + n.ID.String() + " has no spec.decryption."
			}
		}
		return content, nil
	}, nil
}

// build has Flux's generator make the kustomization that its controller would build.
func (t fluxReader) build(files artifact.Files, dir string, settings *unstructured.Unstructured, s substitution) (*build, error) {
	folder, err := files.Folder(dir)
	if err != nil {
		return nil, err
	}
	text, name, _, err := fluxkustomize.NewGenerator(files.Dir, *settings).GenerateManifest(folder)
	if err != nil {
		return nil, err
	}
	top, err := readKustomization(name, text)
	if err != nil {
		return nil, err
	}
	return t.kustomize(files, dir, top, s)
}

func addCommonMetadata(obj, unit *unstructured.Unstructured) {
	if common, _, _ := unstructured.NestedStringMap(unit.Object, "spec", "commonMetadata", "labels"); len(common) > 0 {
		obj.SetLabels(labels.Merge(obj.GetLabels(), common))
	}
	common, _, _ := unstructured.NestedStringMap(unit.Object, "spec", "commonMetadata", "annotations")
	for key, value := range common {
		manifest.Annotate(obj, key, value)
	}
}

// substitution is a Kustomization's postBuild.
type substitution struct {
	// values are nil if nothing is substituted.
	values map[string]string
	// open says that any other variable may be in an object that could not be read.
	open   bool
	always bool
}

func (t fluxReader) substitution(n *node, k *kustomizev1.Kustomization) (s substitution, _ error) {
	if k.Spec.PostBuild == nil {
		return s, nil
	}
	s.values = map[string]string{}
	s.always = k.GetSubstituteStrategy() == kustomizev1.SubstituteStrategyAlways
	for _, ref := range k.Spec.PostBuild.SubstituteFrom {
		d, err := t.referenced(n, ref.Kind, ref.Name, ref.Optional, false)
		if err != nil {
			return s, err
		}
		s.open = s.open || d.hidden && d.values == nil
		maps.Copy(s.values, d.values)
	}
	maps.Copy(s.values, k.Spec.PostBuild.Substitute)
	n.digest = append(n.digest, s.values)
	return s, nil
}

// variable matches the start of one, or else an escaped dollar sign.
var variable = regexp.MustCompile(`\$\$|\$\{#?([_a-zA-Z]\w*)(:?[=-])?`)

// apply notes the variables that are not set in missing, by kind and name.
func (s substitution) apply(ctx context.Context, r *resource.Resource, missing map[string][]string) error {
	if s.values == nil {
		return nil
	}
	text, err := r.AsYAML()
	if err != nil || !strings.Contains(string(text), "$") {
		return err
	}
	values := map[string]any{}
	for name, value := range s.values {
		values[name] = value
	}
	var undefined []string
	for _, match := range variable.FindAllStringSubmatch(string(text), -1) {
		switch name := match[1]; {
		case name == "" || values[name] != nil:
		case s.open:
			values[name] = hidden.Value
		case match[2] == "" && !slices.Contains(undefined, name):
			undefined = append(undefined, name)
		}
	}
	settings := unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"postBuild": map[string]any{"substitute": values}}}}
	changed, err := fluxkustomize.SubstituteVariables(ctx, nil, settings, r, fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithAlways(s.always))
	if changed != nil && (len(values) > 0 || s.always) {
		missing[r.GetKind()+"/"+r.GetName()] = undefined
	}
	return err
}

// strictSubstitution is true unless the repository or the cluster has a kustomize-controller that lets variables be undefined.
func (t fluxReader) strictSubstitution() bool {
	id := model.NewID(model.Deployment, bootstrapped, "kustomize-controller")
	controller := t.objects[id]
	if controller == nil && t.cluster != nil {
		controller = t.cluster.Ask.Get(id)[id].Value
	}
	if controller == nil {
		return true
	}
	for _, container := range model.Maps(model.PodSpec(controller), "containers") {
		if _, setting, found := strings.Cut(fmt.Sprint(container["args"]), "StrictPostBuildSubstitutions="); found {
			return strings.HasPrefix(setting, "true")
		}
		image, _, _ := strings.Cut(model.Text(container, "image"), "@")
		if version, err := semver.NewVersion(image[strings.LastIndex(image, ":")+1:]); err == nil {
			return !version.LessThan(semver.MustParse("1.9.0-0"))
		}
	}
	return true
}

// hashed matches the name that kustomize gives a generated object.
var hashed = regexp.MustCompile(`^(.+-)[0-9a-z]{10}$`)

// keepGeneratedNames gives a Secret that is generated from encrypted files its present name, since the next is a hash of hidden values.
func (t fluxReader) keepGeneratedNames(n *node, objects []model.Object) {
	if t.cluster == nil || t.cluster.units[n.ID] == nil {
		return
	}
	for _, secret := range objects {
		match := hashed.FindStringSubmatch(secret.ID.Name)
		if !secret.Encrypted || match == nil {
			continue
		}
		for _, live := range t.cluster.units[n.ID].Have().Objects {
			if model.Is(live.ID, model.Secret) && len(live.ID.Name) == len(match[0]) && strings.HasPrefix(live.ID.Name, match[1]) {
				rename(objects, match[0], live.ID.Name)
			}
		}
	}
}

func rename(objects []model.Object, from, to string) {
	for i, o := range objects {
		if !strings.Contains(o.Text, from) {
			continue
		}
		if again, err := parse(manifest.Doc{Path: o.Path, Line: 1, Text: strings.ReplaceAll(o.Text, from, to)}); err == nil && len(again) == 1 {
			objects[i].ID = again[0].ID
			objects[i].Body = again[0].Body
			objects[i].Text = again[0].Text
		}
	}
}

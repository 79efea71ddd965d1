package source

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	helm "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// assemble adds the documents' objects and hooks to out, which may already
// hold those of crds/. Plain manifests are read strictly; a chart is read as
// leniently as Helm reads it.
func assemble(out *model.Rendered, docs []manifest.Doc, t Target, strict bool) error {
	parsed, err := manifest.Parser{Strict: strict, Memo: t.Memo}.Parse(docs)
	if err != nil {
		return err
	}
	catalog := t.Catalog.With(slices.Concat(out.Objects, slices.Concat(parsed...)))
	set := objectSet{out: out, at: map[model.ObjectID]int{}, where: map[model.ObjectID]string{}, strict: strict, unprotected: t.rendering.unprotected}
	place := func(o model.Object) model.Object {
		o.ID = catalog.Place(o.ID, t.Release.Namespace)
		if o.RepeatedKey != "" {
			out.Findings = append(out.Findings, check.DuplicateKey.Warn(o.ID, o.RepeatedKey+". The last one wins.", ""))
		}
		return o
	}
	static := out.Objects
	out.Objects = nil
	for _, o := range static {
		o = place(o)
		if _, repeated := set.at[o.ID]; !repeated { // as in Helm 3, the first in crds/ wins
			set.put(o, o.Path)
		}
	}
	var hooks []hookObject
	for i, objects := range parsed {
		list := manifest.HookList(docs[i], objects)
		if list != nil {
			objects = manifest.RunOrder(objects)
		}
		for _, o := range objects {
			o = place(o)
			if manifest.IsHook(o.Body) {
				hooks = append(hooks, hookObject{Object: o, head: cmp.Or(list, o.Body)})
			} else if err := set.add(o, docs[i].Where()); err != nil {
				return err
			}
		}
	}
	manifest.Sort(out.Objects)
	out.Hooks, err = readHooks(hooks)
	for _, o := range hooks {
		if !slices.ContainsFunc(out.Hooks, func(h model.Hook) bool { return h.Body == o.Body }) {
			out.Findings = append(out.Findings, check.UnknownHook.Warn(o.ID,
				fmt.Sprintf("Its hook %q is none that Helm knows, so it is left out, as Helm leaves it out.", o.Body.GetAnnotations()[helm.HookAnnotation]), ""))
		}
	}
	return err
}

// objectSet holds each identity once.
type objectSet struct {
	out    *model.Rendered
	at     map[model.ObjectID]int
	where  map[model.ObjectID]string
	strict bool
	// unprotected leaves out the marks that keep what holds data.
	unprotected bool
}

func (s objectSet) add(o model.Object, where string) error {
	if o.ID.Name == "" {
		return fmt.Errorf("%s: %s has only a generateName; a release needs a name to find it again", where, o.ID.Kind)
	}
	if i, repeated := s.at[o.ID]; repeated && !s.out.Objects[i].OutsideManifest {
		if s.strict {
			return fmt.Errorf("%s: %s is already defined at %s", where, o.ID, s.where[o.ID])
		}
		s.out.Findings = append(s.out.Findings, check.Duplicate.Warn(o.ID,
			fmt.Sprintf("The chart renders it twice, at %s and at %s. The last one wins.", s.where[o.ID], where), ""))
	}
	s.put(o, where)
	return nil
}

func (s objectSet) put(o model.Object, where string) {
	if _, repeated := s.at[o.ID]; !repeated {
		s.at[o.ID] = len(s.out.Objects)
		s.out.Objects = append(s.out.Objects, o)
	}
	if !s.unprotected {
		o = manifest.Protect(o)
	}
	s.out.Objects[s.at[o.ID]] = o
	s.where[o.ID] = where
}

// hookObject is an object of a hook.
type hookObject struct {
	model.Object
	// head gives the hook its turn: it is the List that holds the object, or else the object.
	head *unstructured.Unstructured
}

// readHooks lets Helm read the hook annotations and order the hooks. It hands
// Helm each object's head alone, under its index for a file name.
func readHooks(objects []hookObject) ([]model.Hook, error) {
	heads := map[string]string{}
	for i, o := range objects {
		heads[fmt.Sprintf("%09d", i)] = manifest.Marshal(map[string]any{
			"kind":     o.head.GetKind(),
			"metadata": map[string]any{"name": o.head.GetName(), "annotations": o.Body.GetAnnotations()},
		}) + "\n"
	}
	specs, _, err := releaseutil.SortManifests(heads, nil, releaseutil.InstallOrder)
	hooks := make([]model.Hook, len(specs))
	for i, spec := range specs {
		index, _ := strconv.Atoi(spec.Path)
		o := objects[index]
		spec.Kind = o.ID.Kind
		spec.Path = o.Path
		spec.Manifest = o.Text
		hooks[i] = model.Hook{Object: o.Object, Spec: spec}
	}
	return hooks, err
}

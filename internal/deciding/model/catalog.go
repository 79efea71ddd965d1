package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
)

// Catalog is what an API server serves.
type Catalog struct {
	Server version.Info
	Kinds  map[schema.GroupKind]Kind
	// APIVersions is Helm's .Capabilities.APIVersions.
	APIVersions []string
	// Unavailable are the group versions that are registered but did not answer.
	// Whether they hold a kind or an object is unknown.
	Unavailable map[schema.GroupVersion]error
}

// Kind says how one kind is served.
type Kind struct {
	schema.GroupKind
	Resource   string
	Namespaced bool
	Versions   []string // the preferred one first
	Deletable  bool     // its objects are stored, so they can be listed and deleted
	Aliases    []string // the singular and the short names
}

// Minor returns the 34 of Kubernetes 1.34, or 0 when the version is unreadable.
func (c *Catalog) Minor() int {
	v, err := utilversion.ParseGeneric(c.Server.GitVersion)
	if err != nil {
		return 0
	}
	return int(v.Minor())
}

// Serves reports whether the server has the kind in that version.
func (c *Catalog) Serves(gvk schema.GroupVersionKind) bool {
	return slices.Contains(c.Kinds[gvk.GroupKind()].Versions, gvk.Version)
}

// GroupError returns why a group could not be asked, or nil.
func (c *Catalog) GroupError(group string) error {
	for gv, err := range c.Unavailable {
		if gv.Group == group {
			return err
		}
	}
	return nil
}

// StoredKinds returns the kinds whose objects the garbage collector can delete,
// but for Events and those that some CRDs define.
func (c *Catalog) StoredKinds(except ...*unstructured.Unstructured) []schema.GroupKind {
	kinds := maps.Clone(c.Kinds)
	for _, crd := range except {
		delete(kinds, KindOf(crd).GroupKind)
	}
	maps.DeleteFunc(kinds, func(_ schema.GroupKind, kind Kind) bool {
		return !kind.Deletable || kind.Kind == "Event" && !Custom(NewID(kind.GroupKind, "", ""))
	})
	return slices.Collect(maps.Keys(kinds))
}

// HoldsNoObjects reports whether an API only computes its answers, as those of metrics do.
func HoldsNoObjects(group string) bool {
	return group == "metrics.k8s.io" || strings.HasSuffix(group, ".metrics.k8s.io")
}

// APIServiceOf names the APIService that registers a group version.
func APIServiceOf(gv schema.GroupVersion) ObjectID {
	return NewID(APIService, "", gv.Version+"."+gv.Group)
}

// With returns the catalog as it is once the CRDs among objects are served.
func (c *Catalog) With(objects []Object) *Catalog {
	if !slices.ContainsFunc(objects, func(o Object) bool { return Is(o.ID, CRD) }) {
		return c
	}
	next := *c
	next.Kinds = maps.Clone(c.Kinds)
	next.APIVersions = slices.Clone(c.APIVersions)
	for _, o := range objects {
		if !Is(o.ID, CRD) {
			continue
		}
		kind := KindOf(o.Body)
		next.Kinds[kind.GroupKind] = kind
		for _, v := range kind.Versions {
			gv := kind.Group + "/" + v
			next.APIVersions = append(next.APIVersions, gv, gv+"/"+kind.Kind)
		}
	}
	return &next
}

// Without returns the catalog less the kinds whose CRDs are gone.
func (c *Catalog) Without(gone func(crd ObjectID) bool) *Catalog {
	next := *c
	next.Kinds = maps.Clone(c.Kinds)
	maps.DeleteFunc(next.Kinds, func(kind schema.GroupKind, _ Kind) bool { return gone(c.CRDOf(kind)) })
	return &next
}

// WithKind returns the catalog with one more kind, or more versions of one.
func (c *Catalog) WithKind(kind Kind) *Catalog {
	next := *c
	next.Kinds = maps.Clone(c.Kinds)
	kind.Versions = slices.Concat(c.Kinds[kind.GroupKind].Versions, kind.Versions)
	next.Kinds[kind.GroupKind] = kind
	return &next
}

// CRDOf returns the ID of the CRD that defines a kind.
func (c *Catalog) CRDOf(kind schema.GroupKind) ObjectID {
	return NewID(CRD, "", c.Kinds[kind].Resource+"."+kind.Group)
}

// Place returns id as it is in the cluster: in namespace if it names none, and
// in no namespace if its kind has none.
func (c *Catalog) Place(id ObjectID, namespace string) ObjectID {
	if kind, known := c.Kinds[id.GroupKind()]; known && !kind.Namespaced {
		id.Namespace = ""
	} else if id.Namespace == "" {
		id.Namespace = namespace
	}
	return id
}

// KindOf returns the kind that a CRD, v1 or v1beta1, defines.
func KindOf(crd *unstructured.Unstructured) Kind {
	text := func(path ...string) string { return Text(crd.Object, append([]string{"spec"}, path...)...) }
	kind := Kind{
		GroupKind:  schema.GroupKind{Group: text("group"), Kind: text("names", "kind")},
		Resource:   text("names", "plural"),
		Namespaced: text("scope") != "Cluster",
		Deletable:  true,
	}
	kind.Aliases, _, _ = unstructured.NestedStringSlice(crd.Object, "spec", "names", "shortNames")
	kind.Aliases = append(kind.Aliases, cmp.Or(text("names", "singular"), strings.ToLower(kind.Kind)))
	for _, v := range Maps(crd.Object, "spec", "versions") {
		if name, ok := v["name"].(string); ok && v["served"] == true {
			kind.Versions = append(kind.Versions, name)
		}
	}
	if only := text("version"); only != "" && len(kind.Versions) == 0 {
		kind.Versions = []string{only}
	}
	return kind
}

// Readable returns a CRD's kind in the version in which its objects read best:
// as they are stored, if that is served.
func Readable(crd *unstructured.Unstructured) schema.GroupVersionKind {
	best := KindOf(crd).WithVersion("")
	for _, v := range Maps(crd.Object, "spec", "versions") {
		if v["served"] == true && (best.Version == "" || v["storage"] == true) {
			best.Version = Text(v, "name")
		}
	}
	return best
}

// Shadows reports whether kubectl takes a resource name without a group for one
// custom kind rather than another. It takes the first that discovery lists: by
// group or, before aggregated discovery, by the APIService's name.
func (c *Catalog) Shadows(one, other Kind) bool {
	if one.Resource != other.Resource || one.Group == other.Group || len(one.Versions) == 0 || len(other.Versions) == 0 {
		return false
	}
	if c.Minor() < 27 {
		return one.Versions[0]+"."+one.Group < other.Versions[0]+"."+other.Group
	}
	return one.Group < other.Group
}

// longestGroup leaves room in a name for what a guard puts before the group.
const longestGroup = 230

// GroupOf returns the API group in a CRD's name.
func GroupOf(crd string) string {
	_, group, _ := strings.Cut(crd, ".")
	return group
}

// InGroup reports whether an API group is parent or one of its sub-groups.
func InGroup(group, parent string) bool {
	return group == parent || strings.HasSuffix(group, "."+parent)
}

// Groups checks the API groups that a user names. It returns them sorted, less those that another includes.
func Groups(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, errors.New("name an API group, such as cert-manager.io")
	}
	for _, name := range names {
		if len(validation.IsDNS1123Subdomain(name)) > 0 || !strings.Contains(name, ".") || len(name) > longestGroup {
			return nil, fmt.Errorf("%q is no API group of CRDs: use a lower-case name with a dot and no version, such as cert-manager.io", name)
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return other != name && InGroup(name, other) })
	}), nil
}

// Package owner answers who owns an object, and what that owner allows. It does no I/O.
package owner

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Owner is whose an object is. It can have a release and a manager at once, since Flux and Argo CD leave Helm's marks in place.
type Owner struct {
	// Release is the one that Helm's marks name or, where they are gone, the command's own if that has deployed the object.
	Release model.ReleaseID
	Manager Manager
	// Records are those of Release if that is another than the command's, and still lists the object. Err is why that is unknown.
	Records *model.History
	Err     error
	// Deletes says that removing the owner would delete the object.
	Deletes bool
}

// Facts are the records by which marks are read.
type Facts struct {
	// Own are the releases that a command acts for. Any may be nil.
	Own    []*model.History
	Others facts.Releases
}

// Ask reads the records of the other releases for which some objects are marked.
func Ask[T metav1.Object](ask facts.Ask, objects []T, own ...*model.History) *Facts {
	known := &Facts{Own: own}
	var others []model.ReleaseID
	for _, obj := range objects {
		if id := marked(obj); !known.owns(id) {
			others = append(others, id)
		}
	}
	known.Others = ask.Releases(others...)
	return known
}

func (f *Facts) owns(id model.ReleaseID) bool {
	for _, h := range f.Own {
		if h != nil && h.Release == id {
			return true
		}
	}
	return false
}

// Of returns the owner of an object. Without facts, or with only the object's metadata, it goes by the marks alone.
func Of(obj metav1.Object, known *Facts) Owner {
	o := Owner{Release: marked(obj), Manager: managerOf(obj)}
	whole, isWhole := obj.(*unstructured.Unstructured)
	if known == nil || !isWhole {
		return o
	}
	id := model.IDOf(whole)
	if o.Release.Name == "" {
		o.Release = known.deployer(id, o.Manager)
	} else if other, asked := known.Others[o.Release]; asked {
		o.Err = other.Err()
		if other.Value.Lists(id) {
			o.Records = other.Value
		}
	}
	if o.Manager != (Manager{}) {
		o.Deletes = !manifest.Keeps(whole) && o.Manager.deletes(obj)
	} else if stored, listed := o.Records.Latest().Find(id); listed {
		o.Deletes = !manifest.Keeps(stored.Body)
	}
	return o
}

// deployer returns the command's release that an object without Helm's marks still belongs to. A revision
// that failed is no proof: somebody else may have made the object. Flux puts only its own labels on those of crds/.
func (f *Facts) deployer(id model.ObjectID, manager Manager) model.ReleaseID {
	for _, h := range f.Own {
		if manager == (Manager{}) && h.LastDeployed().Lists(id) || manager.Kind == HelmRelease && manager == ManagerOf(h) {
			return h.Release
		}
	}
	return model.ReleaseID{}
}

// Is reports whether the object is a release's, whoever manages that. h may be nil.
func (o Owner) Is(h *model.History) bool { return h != nil && o.Release == h.Release }

// Alive reports whether the object has a manager, or another release that lists it. A manager's marks count
// even where its API is absent, since it may run in another cluster.
func (o Owner) Alive() bool { return o.Manager != (Manager{}) || o.Records != nil }

// LetsDelete reports whether a release may delete the object: it is that release's, and no
// Kustomization or Application has it, unless the user has stopped that one.
func (o Owner) LetsDelete(release model.ReleaseID, stopped Manager) bool {
	return o.Release == release && (!o.Manager.GitOps() || o.Manager.Kind == HelmRelease || o.Manager == stopped)
}

// String names the manager or else the release, and is empty for nobody.
func (o Owner) String() string {
	if o.Release.Name == "" {
		return o.Manager.String()
	}
	return cmp.Or(o.Manager.String(), "release "+o.Release.String())
}

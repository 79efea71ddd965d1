package history

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// CRDs do not go back with a rollback or an undo, so the live ones can be newer than the release's.

// Newer says what becomes of a live CRD that is newer than the source's copy.
type Newer int

// Only for a Downgrade has the release not gone back from the live CRD.
const (
	Downgrade Newer = iota
	// Stays means that the source is one to which the release has gone back, or that the live CRD serves it.
	Stays
	// Upgrade means that the source is newer than the release, and needs what the live CRD lacks.
	Upgrade
)

// CRDAhead judges a live CRD that differs from the source's. lacking says that it lacks something of that, and
// older that the source's is known to be older. minor is that of the server's version.
func (s State) CRDAhead(source *model.Rendered, definition model.Object, older, lacking bool, minor int) Newer {
	name := definition.ID.Name
	if s.Previous == nil {
		return Downgrade
	}
	own := s.Previous.Extra.Older[name]
	ahead := slices.Contains(s.Previous.Extra.NewerCRDs, name)
	if !ahead && s.Deployed != nil && s.Stopped() && slices.Contains(s.Latest.CRDs(), definition.ID) {
		own = Digests(s.Deployed, minor)[name]
		ahead = own != Digests(s.Latest, minor)[name]
	}
	switch {
	case !ahead:
		return Downgrade
	case own == digest(definition.Body), older && (!lacking || olderChart(source, s.Previous)):
		return Stays
	}
	return Upgrade
}

// OwnVersions returns the API versions of the previous revision's CRDs, if an earlier run may have left newer ones. Otherwise it returns nil.
func (s State) OwnVersions() map[model.ObjectID][]string {
	if s.Previous == nil || !s.Stopped() && len(s.Previous.Extra.NewerCRDs) == 0 {
		return nil
	}
	return release.ServedBy(s.Previous)
}

// Converting reports whether an earlier run has left new versions in a live CRD, whose webhook may not be running yet.
func (s State) Converting(name string) bool {
	return s.Latest != nil && slices.Contains(s.Latest.Extra.Converting, name)
}

func olderChart(source *model.Rendered, than *model.Record) bool {
	a, errA := semver.NewVersion(source.Chart.Metadata.Version)
	b, errB := semver.NewVersion(than.Chart.Metadata.Version)
	return errA == nil && errB == nil && a.LessThan(b)
}

// digest tells one copy of a CRD's spec from another.
func digest(definition *unstructured.Unstructured) string {
	spec, _ := json.Marshal(definition.Object["spec"]) // it came from YAML
	return fmt.Sprintf("%.8x", sha256.Sum256(spec))
}

// Digests returns those of the CRDs that a revision's source had, as a server of that minor version takes them.
func Digests(r *model.Record, minor int) map[string]string {
	digests := map[string]string{}
	for _, shipped := range release.ShippedCRDs(r) {
		fitted, _, _ := crdchange.Fit(shipped, minor)
		digests[shipped.ID.Name] = digest(fitted.Body)
	}
	maps.Copy(digests, r.Extra.Older)
	return digests
}

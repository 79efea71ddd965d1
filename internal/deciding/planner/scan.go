package planner

import (
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Scan asks for every object of a kind to be passed to Add.
type Scan struct {
	Kind schema.GroupVersionKind
	// Err is why the objects could not all be read.
	Err error
	// NotMade says that there were no objects to read, as in an offline check.
	NotMade bool
	// Hooked says that a webhook converts the objects. Without one, the CRD's
	// versions differ only in name.
	Hooked bool

	judge *crd.Checker // nil if the scan only counts
	// lossOnly ignores validity: the version may not be the one an object is stored in.
	lossOnly bool
	// rewrite counts the objects that the server would refuse to migrate.
	rewrite bool
	// versions are those whose users are wanted.
	versions []string
	// defined, if set, has the versions that managedFields may name.
	defined []string

	mu       sync.Mutex
	total    int
	strays   int // managedFields entries in other versions than those defined
	pruned   map[string][]model.ObjectID
	invalid  map[crd.Problem][]model.ObjectID
	refused  map[crd.Problem][]model.ObjectID
	managers map[string][]string // by version
}

// Add judges one object. It is safe for concurrent use, and keeps only identities.
func (s *Scan) Add(obj *unstructured.Unstructured) {
	var verdict crd.Effect
	if s.judge != nil && (s.rewrite || !s.judge.Passes(obj.Object)) {
		verdict = s.judge.Object(obj.Object)
	}
	id := model.IDOf(obj)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total++
	for _, field := range verdict.Pruned {
		s.pruned[field] = append(s.pruned[field], id)
	}
	for _, problem := range verdict.Invalid {
		if !s.lossOnly {
			s.invalid[problem] = append(s.invalid[problem], id)
		}
	}
	for _, problem := range verdict.Refused {
		if s.rewrite {
			s.refused[problem] = append(s.refused[problem], id)
		}
	}
	for _, entry := range model.Maps(obj.Object, "metadata", "managedFields") {
		manager, version := model.Text(entry, "manager"), path.Base(model.Text(entry, "apiVersion"))
		if slices.Contains(s.versions, version) && !slices.Contains(s.managers[version], manager) {
			s.managers[version] = append(s.managers[version], manager)
		}
		if s.defined != nil && !slices.Contains(s.defined, version) {
			s.strays++
		}
	}
}

// Offer judges an object from a file, if the scan would have read it from a cluster.
func (s *Scan) Offer(obj *unstructured.Unstructured) {
	if gvk := obj.GroupVersionKind(); gvk == s.Kind {
		s.Add(obj)
	} else if gvk.GroupKind() == s.Kind.GroupKind() && !s.Hooked {
		obj = manifest.CopyMetadata(obj)
		obj.SetGroupVersionKind(s.Kind)
		s.Add(obj)
	}
}

// askScans names the reads that a CRD's change needs: none, if it can hurt no object.
func (d *Draft) askScans(it *item) {
	c := it.change
	storage, home := crd.StorageVersion(c.next), model.Readable(it.step.Live).Version
	if home == "" && (c.route != noRoute || len(crd.Risks(c.live, c.next)) > 0) {
		d.add(check.Unreadable.Block(it.ID, "It serves no version, so its objects can be neither checked nor backed up.",
			"serve one, or pass --allow unreadable --no-backup."))
	}
	if home == "" {
		return
	}
	hurts := func(version string) bool {
		return slices.ContainsFunc(c.changes, func(change crd.Change) bool {
			return change.CanHurt && (change.Version == version || change.Version == "")
		})
	}
	// Without a webhook, an object changes version by changing only its name for it.
	relabelled := !hooked(c.next)
	if relabelled && c.route == earlyRoute && crd.Serves(c.live, c.target) {
		home = c.target // where the old webhook leaves it
	}
	if relabelled && (home != storage || hurts(storage) || c.route == finalRoute) {
		d.scan(it, c.next, home, storage).rewrite = c.route == finalRoute
	}
	for _, v := range versionNames(c.live) {
		switch {
		case !crd.Serves(c.live, v):
		case relabelled && c.route == finalRoute && v != home && slices.Contains(c.dropped, v) && slices.Contains(crd.Stored(c.live), v):
			d.scan(it, c.next, v, storage).lossOnly = true
		case hurts(v) && slices.Contains(versionNames(c.next), v) && (!relabelled || v != home || v != storage):
			d.scan(it, c.next, v, v)
		}
	}
	if c.route == earlyRoute && crd.Serves(c.live, c.target) {
		from := c.target // read through the webhook, which also shows that it is up
		if !hooked(c.live) {
			from = home
		}
		d.scan(it, c.live, from, c.target).rewrite = true
	}
	if c.route == lateRoute {
		d.skip("Only the new conversion webhook knows what the objects become, so they were not checked against the new version", it.ID)
	}
	if len(c.scans) == 0 && len(c.dropped)+len(c.unserved) > 0 {
		d.scan(it, nil, home, home)
	}
	if len(c.unserved) > 0 {
		c.scans[0].versions = c.unserved
		d.askRecords(c)
	}
}

func (d *Draft) scan(it *item, under *crd.Definition, from, to string) *Scan {
	s := &Scan{
		Kind: it.change.kind().WithVersion(from), Hooked: hooked(it.change.live), managers: map[string][]string{},
		pruned: map[string][]model.ObjectID{}, invalid: map[crd.Problem][]model.ObjectID{}, refused: map[crd.Problem][]model.ObjectID{},
	}
	it.change.scans = append(it.change.scans, s)
	if under != nil {
		if s.judge, s.Err = crd.NewChecker(it.change.live, under, from, to, d.in.Catalog.Minor()); s.Err != nil {
			return s
		}
	}
	d.probes.Scans = append(d.probes.Scans, s)
	return s
}

// recordKey names a kind in one version, as RecordSearch does.
func recordKey(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + " " + kind.Kind
}

func (d *Draft) askRecords(c *crdChange) {
	if d.probes.Records == nil {
		d.probes.Records = &RecordSearch{users: map[string][]model.ReleaseID{}}
	}
	for _, version := range c.unserved {
		d.probes.Records.users[recordKey(c.kind().WithVersion(version))] = nil
	}
}

// Concerns reports whether a stored manifest is worth parsing for Add.
func (s *RecordSearch) Concerns(manifest string) bool {
	for key := range s.users {
		if apiVersion, _, _ := strings.Cut(key, " "); strings.Contains(manifest, apiVersion) {
			return true
		}
	}
	return false
}

// Add notes the versions that one release's manifest names.
func (s *RecordSearch) Add(r *model.Record) {
	for _, o := range r.Objects {
		key := recordKey(o.Body.GroupVersionKind())
		if users, wanted := s.users[key]; wanted && !slices.Contains(users, r.ID()) {
			s.users[key] = append(users, r.ID())
		}
	}
}

package model

import (
	"cmp"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
)

// Record is one revision of a release, as Helm stores it.
type Record struct {
	*helm.Release
	Extra   Extra
	Objects []Object // the manifest's documents, as SetObjects was given them
	// StorageNamespace is as in History.
	StorageNamespace string

	places map[ObjectID]int // in Objects
}

// SetObjects sets Objects, so that each can be found.
func (r *Record) SetObjects(objects []Object) {
	r.Objects = objects
	r.places = make(map[ObjectID]int, len(objects))
	for i, o := range objects {
		r.places[o.ID] = i
	}
}

// DryRunComplete is the description by which Helm knows a release that was only rendered.
const DryRunComplete = "Dry run complete"

// Extra is what refit notes in a record beyond Helm's own fields. Its JSON is
// a stored format: see docs/formats.md.
type Extra struct {
	Format int `json:"format"`
	// Revision is the one that refit wrote. Helm's rollback copies an Extra
	// into a new revision, and this tells the copy from the original.
	Revision int `json:"revision"`
	// Install says that the source was rendered as a first install.
	Install bool `json:"install,omitempty"`
	// OnlyCRDs says that the release has never held anything but CRDs.
	OnlyCRDs bool `json:"onlyCRDs,omitempty"`
	// Oversized says that CRD bodies were left out to make the record fit.
	Oversized bool `json:"oversized,omitempty"`
	// OutsideManifest are the release's objects that its manifest leaves out.
	OutsideManifest []ObjectID `json:"apart,omitempty"`
	// Restores is the revision that a rollback or an undo put back.
	Restores int `json:"restores,omitempty"`
	// Undo says that the revision was written to undo a failed run.
	Undo bool `json:"undo,omitempty"`
	// NewerCRDs names the CRDs that a rollback or an undo left newer than the release.
	NewerCRDs []string `json:"ahead,omitempty"`

	// Older has a digest of the copy that the release's source has of each, by their names.
	Older map[string]string `json:"older,omitempty"`
	// Leftover are objects of unfinished revisions, which the next run prunes.
	Leftover []ObjectID `json:"leftover,omitempty"`
	// Inherited are the keys of the values that a move brought, as --set spells them.
	Inherited []string `json:"inherited,omitempty"`
	// Serves has the API versions of the CRDs that the manifest leaves out, by their names.
	Serves map[string][]string `json:"serves,omitempty"`
	Progress
}

// Progress is what a run that resumes or undoes a revision could no longer see.
type Progress struct {
	// Converting names the CRDs whose new versions only the new webhook converts.
	Converting []string `json:"converting,omitempty"`
	// Existed are objects new to the release that the run did not create.
	Existed []ObjectID `json:"existed,omitempty"`
	// Copied are the Secrets and custom resources that were copied to an operator's new namespace.
	Copied []ObjectID `json:"copied,omitempty"`
	// Taken are objects still to be removed from their former owners' records.
	Taken []Taken `json:"taken,omitempty"`
	// From is the release that an unfinished revision moves.
	From ReleaseID `json:"from,omitzero"`
	// Snapshot names what a pending revision has saved for its undo.
	Snapshot string `json:"snapshot,omitempty"`
}

// Taken is an object that changed hands.
type Taken struct {
	From   ReleaseID `json:"from"`
	Object ObjectID  `json:"object"`
}

// ID returns the release that the record belongs to.
func (r *Record) ID() ReleaseID { return ReleaseID{Namespace: r.Namespace, Name: r.Name} }

// Copy returns a record whose own fields, and those of its Release, can be changed.
func (r *Record) Copy() *Record {
	out := *r
	out.Release = new(*r.Release)
	return &out
}

// Stored returns the name under which the record is kept.
func (r *Record) Stored() ReleaseID {
	return ReleaseID{Namespace: cmp.Or(r.StorageNamespace, r.Namespace), Name: r.Name}
}

// Revision returns the record's number, or 0 for a nil record.
func (r *Record) Revision() int {
	if r == nil {
		return 0
	}
	return r.Version
}

// ByRefit reports whether refit wrote this very revision.
func (r *Record) ByRefit() bool { return r.Extra.Revision == r.Version }

// WasInstall reports whether the revision was rendered as a first install.
func (r *Record) WasInstall() bool {
	if r.Extra.Format > 0 {
		return r.Extra.Install
	}
	return r.Version == 1 || r.Info.Description == "Install complete"
}

// Find returns the manifest's document for id. A nil record has none.
func (r *Record) Find(id ObjectID) (Object, bool) {
	if r != nil {
		if i, found := r.places[id]; found {
			return r.Objects[i], true
		}
	}
	return Object{}, false
}

// Lists reports whether the record has id, in its manifest or outside it.
func (r *Record) Lists(id ObjectID) bool {
	_, found := r.Find(id)
	return found || r != nil && slices.Contains(r.Extra.OutsideManifest, id)
}

// Holdings are all the objects that a record accounts for. Only those of its manifest have bodies.
func (r *Record) Holdings() []Object {
	all := slices.Clone(r.Objects)
	for _, id := range r.Extra.OutsideManifest {
		all = append(all, Object{ID: id, OutsideManifest: true})
	}
	for _, id := range r.Extra.Leftover {
		all = append(all, Object{ID: id})
	}
	return all
}

// CRDs returns the definitions that the record lists, sorted.
func (r *Record) CRDs() []ObjectID {
	ids := slices.DeleteFunc(append(IDs(r.Objects), r.Extra.OutsideManifest...), func(id ObjectID) bool { return !Is(id, CRD) })
	slices.SortFunc(ids, CompareIDs)
	return ids
}

// Head is what a record's labels say, known without decoding it.
type Head struct {
	Revision int
	Status   common.Status
	Stamp    string // changes whenever the record does
}

// History is the stored state of one release.
type History struct {
	// Release is what the objects are marked for, and the source is rendered for.
	Release ReleaseID
	// StorageNamespace holds the records, unless it is empty. Flux keeps them apart from the objects.
	StorageNamespace string
	Heads            []Head // oldest first
	// Current holds the newest deployed revision and all later ones, oldest
	// first: every record whose objects may exist.
	Current []*Record
}

// Stored returns the name under which the records, the Lease and the snapshots are kept.
func (h *History) Stored() ReleaseID {
	return ReleaseID{Namespace: cmp.Or(h.StorageNamespace, h.Release.Namespace), Name: h.Release.Name}
}

// Latest returns the newest record, or nil.
func (h *History) Latest() *Record {
	if h == nil || len(h.Current) == 0 {
		return nil
	}
	return h.Current[len(h.Current)-1]
}

// Deployed returns the newest deployed record, or nil.
func (h *History) Deployed() *Record {
	if h == nil || len(h.Current) == 0 || h.Current[0].Info.Status != common.StatusDeployed {
		return nil
	}
	return h.Current[0]
}

// LastDeployed is Deployed, also once an uninstall of that revision has begun.
func (h *History) LastDeployed() *Record {
	if h.Deployed() == nil && h.Living() && h.Latest().Info.Status == common.StatusUninstalling {
		return h.Latest()
	}
	return h.Deployed()
}

// Living reports whether the release exists and was not uninstalled.
func (h *History) Living() bool {
	return h.Latest() != nil && h.Latest().Info.Status != common.StatusUninstalled
}

// Lists reports whether a living release has id.
func (h *History) Lists(id ObjectID) bool {
	return h.Living() && slices.ContainsFunc(h.Current, func(r *Record) bool { return r.Lists(id) })
}

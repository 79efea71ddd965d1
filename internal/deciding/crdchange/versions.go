package crdchange

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func (c Change) inBetween() string {
	return fmt.Sprintf("first upgrade to a release in between that serves both %s and %s", crd.StorageVersion(c.Live), crd.StorageVersion(c.Next))
}

// stillStored returns the blocker for a CRD that drops a version of storedVersions with no migration before it, or nil.
func (c Change) stillStored(deployer string) *model.Finding {
	stored := slices.DeleteFunc(crd.Stored(c.Live), func(v string) bool { return !slices.Contains(c.dropped, v) })
	if len(stored) == 0 {
		return nil
	}
	fix := "run `" + model.Command("refit", "migrate", c.ID.Name) + "` before this is merged."
	if slices.Contains(stored, crd.StorageVersion(c.Live)) {
		fix = c.inBetween() + " and stores the latter. Then " + fix
	}
	return new(check.StoredVersion.At("status.storedVersions").Block(c.ID,
		fmt.Sprintf("It drops %s, which objects may be stored in. The server refuses that, and %s does not migrate them.", strings.Join(stored, ", "), deployer), fix))
}

func (c Change) served() []string {
	return slices.DeleteFunc(crd.Versions(c.Next), func(v string) bool { return !crd.Serves(c.Next, v) })
}

// servedByBoth returns a version that clients can move to before the change and keep after it, or "".
func (c Change) servedByBoth() string {
	for _, v := range append([]string{crd.StorageVersion(c.Next)}, crd.Versions(c.Next)...) {
		if crd.Serves(c.Next, v) && (c.Live == nil || crd.Serves(c.Live, v)) {
			return v
		}
	}
	return ""
}

// users finds the other releases whose manifests name a version that stops being served.
func (a Assessor) users(changes []Change) map[schema.GroupVersionKind][]string {
	question := &facts.Users{}
	for _, c := range changes {
		for _, version := range c.unserved {
			question.Kinds = append(question.Kinds, c.Kind().WithVersion(version))
		}
	}
	if len(question.Kinds) == 0 {
		return nil
	}
	a.Ask(question)
	if question.Err() != nil {
		a.Skip("Not all Helm records could be read, so other releases may name a version that stops being served")
	}
	users := map[schema.GroupVersionKind][]string{}
	for kind, ids := range question.Value {
		for _, id := range ids {
			if id != a.Release {
				users[kind] = append(users[kind], id.String())
			}
		}
		slices.Sort(users[kind])
	}
	return users
}

func (a Assessor) reportUnserved(c Change, managers map[string][]string, users map[schema.GroupVersionKind][]string) {
	inUse := func(version string) bool { return len(managers[version])+len(users[c.Kind().WithVersion(version)]) > 0 }
	for _, version := range c.unserved {
		kind := c.Kind().WithVersion(version)
		message := kind.GroupVersion().String() + " stops being served."
		var fix, afterwards, cause string
		if len(managers[version]) > 0 {
			message += " Objects were last written in it by " + model.Few(slices.Compact(slices.Sorted(slices.Values(managers[version])))) + "."
			fix = "move those clients to a version that is served. "
			afterwards = fix
		}
		if len(users[kind]) > 0 {
			message += " The manifests of these Helm releases name it, and plain Helm cannot upgrade them afterwards: " + strings.Join(users[kind], ", ") + "."
			fix += "Upgrade those releases to a served version first, or repair them afterwards with `refit apply` or `helm mapkubeapis`."
			afterwards += "Repair those releases with `refit apply` or `helm mapkubeapis`."
		}
		switch {
		case !inUse(version): // nothing sets this version apart from the others that go
			cause = "Clients and manifests can no longer use " + strings.Join(slices.DeleteFunc(slices.Clone(c.unserved), inUse), ", ") + "."
		case c.servedByBoth() == "":
			fix = "no version is served both before and after, so " + c.inBetween() + ". There, " + strings.ToLower(fix[:1]) + fix[1:]
		}
		a.Add(check.VersionUnserved.Because(cause).Afterwards(strings.TrimSpace(afterwards)).Warn(c.ID, message, strings.TrimSpace(fix)))
	}
}

// LostVersion returns the version that the old operator most likely uses, if it stops being served. Otherwise it returns "".
// That is the storage version, unless an earlier run has left one that is not among its Own.
func (c Change) LostVersion() string {
	if len(c.unserved) == 0 {
		return ""
	}
	usable := []string{crd.StorageVersion(c.Live)}
	own := slices.DeleteFunc(slices.Clone(c.Own), func(v string) bool { return !crd.Serves(c.Live, v) })
	if len(own) > 0 && !slices.Contains(own, usable[0]) {
		usable = own
	}
	if !sets.New(c.unserved...).HasAll(usable...) {
		return ""
	}
	return usable[0]
}

// OneWay warns of the LostVersion of a revision.
func (c Change) OneWay(revision int) []model.Finding {
	old := c.LostVersion()
	if old == "" {
		return nil
	}
	return []model.Finding{check.OneWay.Afterwards("change the apiVersion in your manifests to a version that is served.").Warn(c.ID,
		fmt.Sprintf("This upgrade is one-way: %s, which revision %d uses, is no longer served, and no rollback brings it back.", old, revision),
		"try it on another cluster first, or go through a release in between that serves "+old+" and "+crd.StorageVersion(c.Next)+".")}
}

// StorageLeft warns if storedVersions will list an old version after the run.
func (c Change) StorageLeft() []model.Finding {
	var stored []string
	switch c.Route {
	case NoMigration:
		stored = crd.Stored(c.Live)
	case BeforeChange:
		stored = []string{c.Target}
	}
	storage := crd.StorageVersion(c.Next)
	stored = slices.DeleteFunc(stored, func(v string) bool { return v == storage || slices.Contains(c.dropped, v) })
	if len(stored) == 0 {
		return nil
	}
	return []model.Finding{check.StaleStorage.Because("Their storedVersions keep an old version, so plain Helm fails on the release that drops it.").Warn(c.ID,
		fmt.Sprintf("Its storedVersions keep %s beside %s, so plain Helm fails on the release that drops that.", strings.Join(stored, ", "), storage),
		"after the upgrade: "+model.Command("refit", "migrate", c.ID.Name))}
}

// UnservedManifests blocks on the objects from files that could no longer be applied.
func (c Change) UnservedManifests(files []model.Object) (findings []model.Finding) {
	for _, version := range crd.Versions(cmp.Or(c.Live, c.Next)) {
		kind := c.Kind().WithVersion(version)
		ids := model.IDs(slices.DeleteFunc(slices.Clone(files), func(file model.Object) bool { return file.Body.GroupVersionKind() != kind }))
		if len(ids) == 0 || crd.Serves(c.Next, version) {
			continue
		}
		fix := "change their apiVersion to " + kind.Group + "/" + c.servedByBoth() + " first."
		if c.Live != nil && c.servedByBoth() == "" {
			fix = c.inBetween() + ", and change their apiVersion there."
		}
		findings = append(findings, check.VersionUnserved.At("apiVersion").Of(ids).Block(c.ID,
			fmt.Sprintf("%s will not be served, so these manifests could no longer be applied: %s.", kind.GroupVersion(), model.FewPaths(ids)), fix))
	}
	return findings
}

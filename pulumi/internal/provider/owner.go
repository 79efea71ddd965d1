package provider

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"

	"github.com/refit-k8s/refit"
)

// These labels of a release's record say whose it is. They are a stored format.
const (
	identityLabel = "refit-k8s.github.io/pulumi-resource"
	stackLabel    = "refit-k8s.github.io/pulumi-stack"
)

// fingerprint fits any text into a label.
func fingerprint(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (c *call) stack() string {
	return fingerprint(string(c.urn.Project()) + "/" + string(c.urn.Stack()))
}

// holds reports whether a release exists and still carries the resource's identity.
func (c *call) holds(old *state, release *refit.Release) bool {
	if old == nil || release == nil {
		return false
	}
	identity := release.Labels[identityLabel]
	return identity == old.identity || identity == c.importedIdentity()
}

// importedIdentity is what an imported resource's first update writes. It follows
// from the URN, so that it is recognised even if that update is never saved.
func (c *call) importedIdentity() string { return fingerprint(string(c.urn)) }

// route is how a run gets to the release that the inputs name.
type route struct {
	from     string // the release to move, or ""
	identity string
	// inherited are the values of a release that this resource has not yet written.
	inherited map[string]any
}

// findRoute decides what moves, and refuses to write over a release of somebody
// else's. old is nil for a resource that is being created.
func (c *call) findRoute(ctx context.Context, old *state) (route, error) {
	target, err := c.get(ctx, c.in.at)
	if err != nil {
		return route{}, err
	}
	own := target
	moves := old != nil && old.at != c.in.at
	if moves {
		own, err = c.get(ctx, old.at)
		if err != nil {
			return route{}, err
		}
	}
	r := route{identity: c.identity(old, own)}
	if moves && c.holds(old, own) {
		r.from = old.at.String()
	}
	if own != nil && own.Labels[stackLabel] != c.stack() {
		r.inherited = own.Values
	}
	named := placeOf(c.in.from, c.in.at.namespace)
	given := c.in.from != "" && (old == nil || old.from != c.in.from)
	switch {
	case target == nil, given && named == c.in.at, c.holds(old, target):
	case !moves && target.Labels[stackLabel] == c.stack(): // the resource was renamed, or is being replaced
	default:
		return route{}, notOurs(c.in.at, target)
	}
	if given && named != c.in.at && named.String() != r.from {
		return c.takeOver(ctx, r, named, target != nil)
	}
	return r, nil
}

// identity is new for each creation, even under the same URN: Pulumi deletes a
// renamed or replaced resource after it has made the replacement.
func (c *call) identity(old *state, own *refit.Release) string {
	switch {
	case old == nil:
		return rand.Text()
	case old.identity == "", own != nil && own.Labels[stackLabel] != c.stack():
		return c.importedIdentity()
	}
	return old.identity
}

// takeOver adds the release that `from` names to a route. One that is gone is no
// error, so that the same program works after a destroy and on a new cluster.
func (c *call) takeOver(ctx context.Context, r route, named place, installed bool) (route, error) {
	release, err := c.get(ctx, named)
	switch {
	case err != nil:
		return route{}, err
	case release != nil && r.from != "":
		return route{}, fmt.Errorf("release %s cannot move and take over %s at once; change `from` in an update of its own", r.from, named)
	case release != nil:
		r.from = named.String()
		r.inherited = release.Values
	case !installed:
		c.log(diag.Warning, fmt.Sprintf("There is no release %s, which `from` names, so nothing is taken over.", named))
	}
	return r, nil
}

func notOurs(at place, release *refit.Release) error {
	whose := "no refit resource manages it"
	if release.Labels[identityLabel] != "" {
		whose = "another refit resource manages it"
	}
	return fmt.Errorf("release %s exists, and %s; nothing was changed.\n"+
		"Fix: choose another name, or take it over with `pulumi import` or by setting from: %q. %s", at, whose, at.String(), dropFirst)
}

const dropFirst = "If another type of Pulumi resource manages that release, first drop it with `pulumi state delete`, or Pulumi uninstalls the release afterwards."

package provider

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/refit-k8s/refit"
)

// state is what a stack keeps of a resource besides its inputs. Pulumi cannot
// change an ID in an update, so after a move only this says where the release is.
type state struct {
	at                               place
	revision                         int
	status, chartVersion, appVersion string
	crds, drift                      []string

	// The rest is the provider's own, and not in the schema.

	// identity is the record's label of that name. An import may find none.
	identity string
	// from is the input of that name, once it has been acted on.
	from string
	// digest is that of a local source when it was applied.
	digest string
}

func stateOf(release *refit.Release) state {
	return state{
		at: place{release.Namespace, release.Name}, revision: release.Revision, status: release.Status,
		chartVersion: release.ChartVersion, appVersion: release.AppVersion, crds: release.CRDs,
		identity: release.Labels[identityLabel],
	}
}

func readState(raw *structpb.Struct) (state, error) {
	props, err := decode(raw)
	if err != nil {
		return state{}, err
	}
	r := newReader(props)
	revision, _ := take[float64](r, "revision", "a number")
	s := state{
		at: place{r.text("namespace"), r.text("name")}, revision: int(revision), status: r.text("status"),
		chartVersion: r.text("chartVersion"), appVersion: r.text("appVersion"), crds: r.texts("crds"), drift: r.texts("drift"),
		identity: r.text("identity"), from: r.text("takenFrom"), digest: r.text("sourceDigest"),
	}
	return s, r.failures.err()
}

// echoes maps each output that repeats an input to that input.
var echoes = map[resource.PropertyKey]resource.PropertyKey{
	"name": "name", "namespace": "namespace", "chartVersion": "version", "takenFrom": "from",
}

func (s state) outputs(in inputs) (*structpb.Struct, error) {
	props := resource.NewPropertyMapFromMap(map[string]any{
		"name": s.at.name, "namespace": s.at.namespace, "revision": s.revision, "status": s.status,
		"chartVersion": s.chartVersion, "appVersion": s.appVersion, "crds": s.crds, "drift": s.drift,
		"identity": s.identity, "takenFrom": s.from, "sourceDigest": s.digest,
	})
	for output, input := range echoes {
		props[output] = secretLike(in.props[input], props[output])
	}
	return encode(props)
}

// previewOutputs says where the release will be. The run decides the rest.
func previewOutputs(in inputs) (*structpb.Struct, error) {
	props := resource.PropertyMap{"drift": resource.NewProperty([]resource.PropertyValue{})}
	for _, key := range []resource.PropertyKey{"name", "namespace", "revision", "status", "chartVersion", "appVersion", "crds"} {
		props[key] = unknown()
	}
	for key, value := range map[resource.PropertyKey]string{"name": in.at.name, "namespace": in.at.namespace} {
		if in.known(key) {
			props[key] = secretLike(in.props[key], resource.NewProperty(value))
		}
	}
	return encode(props)
}

// id is the import ID, unless that would give a secret away: Pulumi never hides an ID.
func (s state) id(in inputs) string {
	if s.identity != "" && (in.props["name"].ContainsSecrets() || in.props["namespace"].ContainsSecrets()) {
		return s.identity
	}
	return s.at.String()
}

package provider

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"
)

// defaultNamespace is not the kubeconfig's: a release must not move because
// somebody switched namespaces in a shell.
const defaultNamespace = "default"

// place names a release.
type place struct{ namespace, name string }

func (p place) String() string { return p.namespace + "/" + p.name }

// placeOf reads [NAMESPACE/]NAME.
func placeOf(text, namespace string) place {
	if before, name, qualified := strings.Cut(text, "/"); qualified {
		return place{before, name}
	}
	return place{namespace, text}
}

func (p place) validName() bool      { return chartutil.ValidateReleaseName(p.name) == nil }
func (p place) validNamespace() bool { return len(validation.IsDNS1123Label(p.namespace)) == 0 }
func (p place) valid() bool          { return p.validName() && p.validNamespace() }

// inputs are what a program asks of either type of resource.
type inputs struct {
	at                    place
	source, version, repo string
	values                map[string]any
	createNamespace       bool
	waitForResources      bool
	from                  string
	allow                 []string
	timeout               time.Duration

	// props are the same under a Release's names, and tell what is secret or unknown.
	props resource.PropertyMap
}

func readInputs(urn resource.URN, props resource.PropertyMap) (inputs, failures) {
	r := newReader(props)
	var in inputs
	switch urn.Type() {
	case releaseType:
		in = readRelease(r, urn)
	case certManagerType:
		in = readCertManager(r, urn)
	default:
		r.fail("", fmt.Sprintf("there is no resource type %s", urn.Type()))
		return in, r.failures
	}
	r.rejectRest("a chart's own settings go under values")
	in.validate(r)
	return in, r.failures
}

func readRelease(r *reader, urn resource.URN) inputs {
	in := inputs{props: r.rest.Copy()}
	in.at = place{cmp.Or(r.text("namespace"), defaultNamespace), cmp.Or(r.text("name"), urn.Name())}
	in.source = r.text("source")
	in.version = r.text("version")
	in.repo = r.text("repo")
	in.values = r.table("values")
	in.from = r.text("from")
	in.allow = r.texts("allow")
	in.createNamespace, _ = r.flag("createNamespace")
	in.waitForResources, _ = r.flag("waitForResources")
	in.timeout = readTimeout(r)
	return in
}

func readTimeout(r *reader) time.Duration {
	raw, _ := take[any](r, "timeout", "a duration")
	if raw == nil {
		return 0
	}
	text := fmt.Sprint(raw)
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		r.fail("timeout", "it must be a positive duration, such as 90s or 10m")
	}
	return timeout
}

func (in inputs) known(key resource.PropertyKey) bool { return !in.props[key].ContainsUnknowns() }

func (in inputs) validate(r *reader) {
	if in.source == "" && in.known("source") {
		r.fail("source", "it is required: name a chart, manifests or a kustomization")
	}
	if in.source == "-" {
		r.fail("source", "a provider has no standard input; name a file")
	}
	if in.known("name") && !in.at.validName() {
		r.fail("name", "a release's name, by default the resource's, is at most 53 lower-case letters, digits, dashes and dots")
	}
	if !in.at.validNamespace() {
		r.fail("namespace", "it must be at most 63 lower-case letters, digits and dashes")
	}
	if in.from != "" && !placeOf(in.from, defaultNamespace).valid() {
		r.fail("from", "it must name a release, as NAME or NAMESPACE/NAME")
	}
}

// Check validates inputs without the cluster, and fills in where the release
// goes so that a preview shows it.
func (p *Provider) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	props, err := decode(req.GetNews())
	if err != nil {
		return nil, err
	}
	urn := resource.URN(req.GetUrn())
	in, failed := readInputs(urn, props)
	if len(failed) == 0 && in.known("name") && in.known("namespace") {
		if first, _ := p.declared.LoadOrStore(in.at, urn); first != urn {
			failed = append(failed, &rpc.CheckFailure{Property: "name", Reason: fmt.Sprintf("%s names the same release", first)})
		}
	}
	for key, value := range map[resource.PropertyKey]string{"name": in.at.name, "namespace": in.at.namespace} {
		if in.props[key].IsNull() {
			props[key] = resource.NewProperty(value)
		}
	}
	checked, err := encode(props)
	return &rpc.CheckResponse{Inputs: checked, Failures: failed}, err
}

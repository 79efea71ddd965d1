package provider

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/version"
)

const (
	certManagerChart = "cert-manager"
	certManagerRepo  = "https://charts.jetstack.io"
)

// helmOptionNames maps each of helmOptions to the input that it stands for.
var helmOptionNames = map[resource.PropertyKey]resource.PropertyKey{
	"name": "name", "namespace": "namespace", "createNamespace": "createNamespace",
	"chart": "source", "version": "version", "values": "values",
}

func readCertManager(r *reader, urn resource.URN) inputs {
	liftHelmOptions(r)
	in := readRelease(r, urn)
	in.source = cmp.Or(in.source, certManagerChart)
	if in.source == certManagerChart {
		in.repo = cmp.Or(in.repo, certManagerRepo)
	}
	wanted, asked := r.flag("installCRDs")
	on, decided := crdSwitch(in.values)
	switch {
	case decided && asked && on != wanted:
		r.fail("installCRDs", "the chart's values say the opposite, in installCRDs or crds.enabled; keep one of them")
	case !decided && (wanted || !asked):
		in.values = loader.MergeMaps(in.values, crdsOn(in))
	}
	return in
}

// liftHelmOptions puts each of helmOptions where a Release has it.
func liftHelmOptions(r *reader) {
	whole := r.rest["helmOptions"]
	if reveal(whole).IsComputed() {
		for _, key := range helmOptionNames {
			r.rest[key] = unknown()
		}
	}
	if r.table("helmOptions") == nil {
		return
	}
	options := reveal(whole).ObjectValue()
	for _, option := range options.StableKeys() {
		value := options[option]
		if value.IsNull() {
			continue
		}
		if whole.IsSecret() {
			value = secretLike(whole, value)
		}
		lift(r, option, value)
	}
}

func lift(r *reader, option resource.PropertyKey, value resource.PropertyValue) {
	key, supported := helmOptionNames[option]
	present := r.rest[key]
	under, isTable := plain(value).(map[string]any)
	over, alsoTable := plain(present).(map[string]any)
	switch {
	case !supported:
		r.fail("helmOptions."+option, "helmOptions takes only name, namespace, createNamespace, chart, version and values")
	case present.IsNull():
		r.rest[key] = value
	case present.ContainsUnknowns() || value.ContainsUnknowns():
		r.rest[key] = unknown()
	case isTable && alsoTable:
		r.rest[key] = resource.NewPropertyValue(loader.MergeMaps(under, over))
	case reveal(present).DeepEquals(reveal(value)):
		r.rest[key] = secretLike(value, present)
	default:
		r.fail("helmOptions."+option, "it differs from "+string(key)+"; keep one of them")
	}
}

// crdSwitch reads what the user's values say about CRDs.
func crdSwitch(values map[string]any) (on, decided bool) {
	crds, _ := values["crds"].(map[string]any)
	old, hasOld := values["installCRDs"].(bool)
	enabled, hasEnabled := crds["enabled"].(bool)
	return old || enabled, hasOld || hasEnabled
}

// crdsOn returns the value that makes the chart render its CRDs. From 1.15 that
// is crds.enabled. Those charts still take installCRDs, though not together with
// crds.keep=false, so it serves wherever the version cannot be told.
func crdsOn(in inputs) map[string]any {
	recent := in.values["crds"] != nil || in.version == "" && in.repo == certManagerRepo
	if v, err := version.ParseGeneric(in.version); err == nil {
		recent = v.AtLeast(version.MajorMinor(1, 15))
	}
	if recent {
		return map[string]any{"crds": map[string]any{"enabled": true}}
	}
	return map[string]any{"installCRDs": true}
}

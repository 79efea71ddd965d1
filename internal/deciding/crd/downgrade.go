package crd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/version"
)

const (
	appVersionKey = "app.kubernetes.io/version"
	chartKey      = "helm.sh/chart"
)

// Downgrade reports whether next is an older copy of live, and how it can tell.
// Fewer fields prove nothing, since new releases drop fields too.
func Downgrade(live, next *Definition) (reason string, ok bool) {
	if reason := olderByMetadata(live, next); reason != "" {
		return reason, true
	}
	for _, stored := range append([]string{StorageVersion(live)}, live.Status.StoredVersions...) {
		if outranksAll(stored, next) {
			return fmt.Sprintf("objects are stored as %s, which is newer than any version of the incoming CRD", stored), true
		}
	}
	return "", false
}

func outranksAll(name string, d *Definition) bool {
	return len(d.Spec.Versions) > 0 && !slices.ContainsFunc(d.Spec.Versions, func(v apiVersion) bool {
		return version.CompareKubeAwareVersionStrings(name, v.Name) <= 0
	})
}

// olderByMetadata lets the first label or annotation that both carry decide. A project's own
// comes first, because the others may describe a chart that only bundles the CRD.
// Only an equal app version leaves the question to the chart's.
func olderByMetadata(live, next *Definition) string {
	had := labels.Merge(live.Labels, live.Annotations)
	has := labels.Merge(next.Labels, next.Annotations)
	for _, key := range append(projectKeys(had), appVersionKey, chartKey) {
		switch order, ok := compareReleases(key, had[key], has[key]); {
		case ok && order > 0:
			return fmt.Sprintf("%s goes from %s back to %s", key, had[key], has[key])
		case ok && (order < 0 || key != appVersionKey):
			return ""
		}
	}
	return ""
}

func projectKeys(metadata map[string]string) (keys []string) {
	for key := range metadata {
		versioned := strings.HasSuffix(key, "/version") || strings.HasSuffix(key, "/bundle-version")
		if versioned && key != appVersionKey && !strings.HasPrefix(key, "controller-gen.") {
			keys = append(keys, key)
		}
	}
	return sortedSet(keys)
}

var chartLabel = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+.*)$`)

func compareReleases(key, was, is string) (order int, ok bool) {
	if key == chartKey {
		a := chartLabel.FindStringSubmatch(was)
		b := chartLabel.FindStringSubmatch(is)
		if a == nil || b == nil || a[1] != b[1] {
			return 0, false
		}
		was = a[2]
		is = b[2]
	}
	a := parseRelease(was)
	b := parseRelease(is)
	if a == nil || b == nil {
		return 0, false
	}
	return a.Compare(b), true
}

// parseRelease returns nil for what is not a version. That includes a bare number,
// which may be a commit's hash.
func parseRelease(text string) *semver.Version {
	// A label cannot hold the + of build metadata, so charts write _ instead.
	v, err := semver.NewVersion(strings.ReplaceAll(text, "_", "+"))
	if err != nil || !strings.Contains(text, ".") {
		return nil
	}
	return v
}

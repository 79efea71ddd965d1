package flux

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// files are served by their paths.
type files struct{ sync.Map }

var published = &files{}

func (f *files) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if data, found := f.Load(r.URL.Path); found {
		_, _ = w.Write(data.([]byte))
	} else {
		http.NotFound(w, r)
	}
}

// artifact is an archive that web serves.
type artifact struct{ path, digest, revision string }

func publish(t *testing.T, at, revision, prefix string, texts map[string]string) artifact {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	w := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		check(t, w.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(texts[name]))}))
		_, err := w.Write([]byte(texts[name]))
		check(t, err)
	}
	check(t, w.Close())
	check(t, zipped.Close())
	published.Store(at, archive.Bytes())
	return artifact{at, fmt.Sprintf("%x", sha256.Sum256(archive.Bytes())), revision}
}

// sources stands in for source-controller, for one repository.
type sources struct {
	id string
	// charts are those of the HelmRepository by their names, oldest first.
	charts map[string][]artifact
	// inGit is the chart of the commit that was last published.
	inGit artifact
}

// publishChart packages a repository's chart and, unless that is in Git, adds it to the index.
func (s *sources) publishChart(t *testing.T, r *repository) artifact {
	name, version := text(r.get(chartFile), "name"), text(r.get(chartFile), "version")
	chart := publish(t, fmt.Sprintf("/%s/charts/%s-%s.tgz", s.id, name, version), version, name+"/", r.texts(chartDir))
	if !r.chartInGit {
		s.charts[name] = append(s.charts[name], chart)
	}
	entries := map[string][]document{}
	for name, versions := range s.charts {
		for _, a := range versions {
			entries[name] = append(entries[name], document{"apiVersion": "v2", "name": name, "version": a.revision, "digest": a.digest, "urls": []string{web.URL + a.path}})
		}
	}
	index, err := json.Marshal(document{"apiVersion": "v1", "entries": entries})
	check(t, err)
	published.Store("/"+s.id+"/charts/index.yaml", index)
	return chart
}

// publishCommit has the GitRepository offer some files, and returns their revision.
func (s *sources) publishCommit(t *testing.T, commit string, texts map[string]string) string {
	repository, err := client.Resource(gitRepositories).Namespace(s.id+"-flux").Get(t.Context(), "platform", metav1.GetOptions{})
	check(t, err)
	a := publish(t, "/"+s.id+"/commits/"+commit+".tar.gz", "main@sha1:"+commit, "", texts)
	offer(t, gitRepositories, repository, a)
	return a.revision
}

// serveCharts brings the HelmCharts' artifacts up to date, and reports whether they all were.
func (s *sources) serveCharts(t *testing.T) (current bool) {
	current = true
	for _, chart := range cached(helmCharts, s.id) {
		a := s.resolve(chart)
		observed, _, _ := unstructured.NestedInt64(chart.Object, "status", "observedGeneration")
		if observed != chart.GetGeneration() || a.digest != "" && text(chart.Object, "status", "artifact", "digest") != "sha256:"+a.digest {
			offer(t, helmCharts, chart, a)
			current = false
		}
	}
	return current
}

// resolve returns the zero artifact for a chart that is not there.
func (s *sources) resolve(chart *unstructured.Unstructured) artifact {
	name := text(chart.Object, "spec", "chart")
	if text(chart.Object, "spec", "sourceRef", "kind") == "GitRepository" {
		if path.Clean(name) == path.Clean(chartDir) {
			return s.inGit
		}
		return artifact{}
	}
	wanted, err := semver.NewConstraint(text(chart.Object, "spec", "version"))
	for _, a := range slices.Backward(s.charts[name]) {
		if err == nil && wanted.Check(semver.MustParse(a.revision)) {
			return a
		}
	}
	return artifact{}
}

// offer writes a source's status. Without an artifact the source is stalled, and keeps the one that it had.
func offer(t *testing.T, resource schema.GroupVersionResource, source *unstructured.Unstructured, a artifact) {
	now := time.Now().UTC().Format(time.RFC3339)
	is := func(kind, status, reason string) document {
		return document{"type": kind, "status": status, "reason": reason, "message": reason, "lastTransitionTime": now, "observedGeneration": source.GetGeneration()}
	}
	status := document{"observedGeneration": source.GetGeneration(), "conditions": []document{is("Ready", "False", "InvalidChartReference"), is("Stalled", "True", "InvalidChartReference")}}
	if a.digest != "" {
		status["conditions"] = []document{is("Ready", "True", "Succeeded")}
		status["artifact"] = document{"url": web.URL + a.path, "path": a.path, "digest": "sha256:" + a.digest, "revision": a.revision, "lastUpdateTime": now}
	}
	patch(t, resource, source, document{"status": status}, "status")
}

// patch passes over an object that is gone.
func patch(t *testing.T, resource schema.GroupVersionResource, obj *unstructured.Unstructured, change document, subresource ...string) {
	body, err := json.Marshal(change)
	check(t, err)
	_, err = client.Resource(resource).Namespace(obj.GetNamespace()).Patch(t.Context(), obj.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldManager: "flux"}, subresource...)
	if !apierrors.IsNotFound(err) {
		check(t, err)
	}
}

func text(obj document, path ...string) string {
	value, _, _ := unstructured.NestedString(obj, path...)
	return value
}

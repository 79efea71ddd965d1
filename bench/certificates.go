package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	certificateCRD = "certificates.cert-manager.io"
	oldVersion     = "v1beta1"
	namespaces     = 100
	// oneIn so many Certificates sets the field that the changed CRD drops.
	oneIn = 1000
)

// certificates are those of a sandbox.
type certificates struct {
	*bench
	api    dynamic.NamespaceableResourceInterface
	sample *unstructured.Unstructured
	count  int
}

// withCertificates installs cert-manager's Certificate CRD for a part, and has the server make one
// object for the others to be copied from.
func withCertificates(run func(*certificates) error) func(*bench) error {
	return func(b *bench) error {
		crd, err := b.objectNamed(certificateCRD, "cert-manager", "v1.21.1", "crds.yaml")
		sample, sampleErr := b.objectNamed("wildcard", "cert-manager", "objects.yaml")
		if err := errors.Join(err, sampleErr); err != nil {
			return err
		}
		var spaces strings.Builder
		for i := range namespaces {
			fmt.Fprintf(&spaces, "{apiVersion: v1, kind: Namespace, metadata: {name: team-%d}}\n---\n", i)
		}
		s := &certificates{bench: b, count: few, api: dynamic.NewForConfigOrDie(b.cluster.Config).Resource(schema.GroupVersionResource{Group: "cert-manager.io", Version: "v1", Resource: "certificates"})}
		err = errors.Join(b.writeCRDs(crd), b.write("sample.yaml", manifest.Marshal(sample.Object)), b.write("namespaces.yaml", spaces.String()),
			b.shell("kubectl create -f namespaces.yaml", "refit apply crds crd.yaml", "kubectl apply --server-side -f sample.yaml"))
		if err != nil {
			return err
		}
		s.sample, err = s.api.Namespace(sample.GetNamespace()).Get(b.ctx, sample.GetName(), metav1.GetOptions{})
		if err := errors.Join(err, b.shell("kubectl delete -f sample.yaml")); err != nil {
			return err
		}
		return run(s)
	}
}

func (b *bench) objectNamed(name string, path ...string) (*unstructured.Unstructured, error) {
	text, err := b.fromCorpus(path...)
	objects, parseErr := manifest.Parser{}.Stored(text)
	if i := slices.IndexFunc(objects, func(o model.Object) bool { return o.ID.Name == name }); i >= 0 {
		return objects[i].Body, nil
	}
	return nil, errors.Join(fmt.Errorf("the corpus has no %s", name), err, parseErr)
}

// writeCRDs writes the CRD as it is, with an older version beside its own, and
// with two changes: a limit on a field that every Certificate sets, and a field less.
func (b *bench) writeCRDs(crd *unstructured.Unstructured) error {
	both := crd.DeepCopy()
	changed := crd.DeepCopy()
	current := model.Maps(both.Object, "spec", "versions")[0]
	old := maps.Clone(current)
	maps.Copy(old, map[string]any{"name": oldVersion, "served": false, "storage": false})
	next := model.Maps(changed.Object, "spec", "versions")[0]
	spec := []string{"schema", "openAPIV3Schema", "properties", "spec", "properties"}
	unstructured.RemoveNestedField(next, append(spec, "commonName")...)
	return errors.Join(
		unstructured.SetNestedField(next, int64(253), append(spec, "secretName", "maxLength")...),
		unstructured.SetNestedSlice(both.Object, []any{current, old}, "spec", "versions"),
		b.write("crd.yaml", manifest.Marshal(crd.Object)), b.write("both.yaml", manifest.Marshal(both.Object)), b.write("changed.yaml", manifest.Marshal(changed.Object)))
}

// age leaves every Certificate to be migrated.
func (s *certificates) age() error {
	if err := s.shell("refit apply crds both.yaml", `kubectl patch crd `+certificateCRD+` --subresource status --type merge -p '{"status": {"storedVersions": ["`+oldVersion+`", "v1"]}}'`); err != nil {
		return err
	}
	return s.store(oldVersion)
}

// store writes the Certificates to etcd itself, which is much quicker than through the API server.
func (s *certificates) store(version string) error {
	const batch = 100 // etcd takes 128 operations in one transaction
	for first := 0; first < s.count; first += batch {
		var puts []any
		for i := first; i < first+batch; i++ {
			puts = append(puts, s.certificate(i, version))
		}
		body, _ := json.Marshal(map[string]any{"success": puts}) // bytes always encode
		resp, err := http.Post(s.cluster.EtcdURL+"/v3/kv/txn", "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		if err := cmp.Or(resp.Body.Close(), s.ctx.Err()); err != nil {
			return err
		}
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("etcd says %s", resp.Status)
		}
	}
	return nil
}

// certificate returns a put for a transaction of etcd's JSON gateway.
func (s *certificates) certificate(i int, version string) any {
	obj := s.sample.DeepCopy()
	obj.SetAPIVersion("cert-manager.io/" + version)
	obj.SetNamespace(fmt.Sprintf("team-%d", i%namespaces))
	obj.SetName(fmt.Sprintf("service-%d", i))
	obj.SetUID(uuid.NewUUID())
	obj.SetResourceVersion("")
	spec := obj.Object["spec"].(map[string]any)
	spec["secretName"] = obj.GetName() + "-tls"
	if i%oneIn == 0 {
		spec["commonName"] = obj.GetName()
	}
	key := []byte("/registry/cert-manager.io/certificates/" + obj.GetNamespace() + "/" + obj.GetName())
	value, _ := obj.MarshalJSON() // it came from JSON
	return map[string]any{"request_put": map[string][]byte{"key": key, "value": value}}
}

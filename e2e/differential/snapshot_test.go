package differential_test

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// kinds are those that charts have.
var kinds = []schema.GroupVersionResource{
	{Group: "apps", Version: "v1", Resource: "deployments"},
	{Group: "batch", Version: "v1", Resource: "jobs"},
	{Version: "v1", Resource: "configmaps"},
	{Version: "v1", Resource: "secrets"},
	{Version: "v1", Resource: "services"},
	{Version: "v1", Resource: "pods"},
}

// object is the value at each path of an object. Path "" says that it exists.
type object map[string]string

// snapshot is a namespace's objects by "Kind/name", less what the server assigns.
type snapshot struct {
	Objects  map[string]object
	Revision int
	History  map[int]revision
}

// revision is what a record says, less its times, and less the reason for a failure, which is in each tool's own words.
type revision struct {
	Status, Description, Chart, Values, Team string
}

func (l *lab) snapshot(ctx context.Context, namespace string) (snapshot, error) {
	s := snapshot{Objects: map[string]object{}, History: map[int]revision{}}
	for _, resource := range kinds {
		list, err := l.dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return s, err
		}
		for _, item := range list.Items {
			switch {
			case model.Text(item.Object, "type") == "helm.sh/release.v1":
				if err := s.addRecord(&item); err != nil {
					return s, err
				}
			case item.GetDeletionTimestamp() != nil, len(item.GetOwnerReferences()) > 0, item.GetName() == "kube-root-ca.crt":
			case model.Text(item.Object, "type") == string(release.Backup.Type()):
			case item.GetKind() == "Pod" && item.GetGenerateName() != "":
			default:
				s.Objects[item.GetKind()+"/"+item.GetName()] = normalise(&item)
			}
		}
	}
	return s, nil
}

// addRecord lets the newest record's status stand for the release.
func (s *snapshot) addRecord(secret *unstructured.Unstructured) error {
	once := base64.NewDecoder(base64.StdEncoding, strings.NewReader(model.Text(secret.Object, "data", "release")))
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, once))
	var r helm.Release
	if err == nil {
		err = json.NewDecoder(text).Decode(&r)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", secret.GetName(), err)
	}
	description, _, _ := strings.Cut(r.Info.Description, " failed: ")
	s.History[r.Version] = revision{r.Info.Status.String(), description, r.Chart.Metadata.Version, encode(r.Config), secret.GetLabels()["team"]}
	if r.Version > s.Revision {
		s.Revision, s.Objects["Release/op"] = r.Version, object{"": "exists", ".status": secret.GetLabels()["status"]}
	}
	return nil
}

// assigned are the paths that the server and its controllers fill in.
var assigned = map[string][]string{
	"Deployment": {"metadata|annotations|deployment.kubernetes.io/revision"},
	"Service":    {"spec|clusterIP", "spec|clusterIPs"},
	"Pod":        {"spec|nodeName", "spec|volumes"},
	"Job": {"spec|selector", "spec|template|metadata|labels", "metadata|labels|controller-uid", "metadata|labels|batch.kubernetes.io/controller-uid",
		"metadata|labels|job-name", "metadata|labels|batch.kubernetes.io/job-name"},
}

func normalise(obj *unstructured.Unstructured) object {
	namespace := obj.GetNamespace()
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "namespace", "name"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", key)
	}
	for _, path := range assigned[obj.GetKind()] {
		unstructured.RemoveNestedField(obj.Object, strings.Split(path, "|")...)
	}
	for _, container := range model.Maps(obj.Object, "spec", "containers") {
		delete(container, "volumeMounts") // the service account's token
	}
	for _, key := range []string{"status", "apiVersion", "kind"} {
		delete(obj.Object, key)
	}
	flat := object{"": "exists"}
	flat.add("", obj.Object, func(path string) bool { return strings.HasSuffix(path, ".containers") })
	for path, value := range flat {
		flat[path] = strings.ReplaceAll(value, namespace, "NAMESPACE")
	}
	return flat
}

// add keeps a list whole, so that its order counts, unless it is one to split.
func (o object) add(path string, value any, split func(path string) bool) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			o.add(path+"."+key, item, split)
		}
	case []any:
		if !split(path) {
			o[path] = encode(value)
			return
		}
		for i, item := range value {
			o.add(fmt.Sprintf("%s[%d]", path, i), item, split)
		}
	default:
		o[path] = encode(value)
	}
}

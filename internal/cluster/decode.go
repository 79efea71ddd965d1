package cluster

import (
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/model"
)

// newDynamic returns a dynamic client that decodes an answer once. client-go's
// own goes over it three to five times, which costs more than judging its objects.
func newDynamic(config *rest.Config, shared *http.Client) (dynamic.Interface, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion, config.NegotiatedSerializer = nil, onePassSerializer{config.NegotiatedSerializer}
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, shared)
	return dynamic.New(client), err
}

type onePassSerializer struct{ runtime.NegotiatedSerializer }

func (s onePassSerializer) DecoderToVersion(decoder runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	return onePassDecoder{s.NegotiatedSerializer.DecoderToVersion(decoder, version)}
}

// onePassDecoder leaves all but a well-formed object or list to the usual decoder.
type onePassDecoder struct{ usual runtime.Decoder }

func (d onePassDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var answer unstructured.Unstructured
	if _, wanted := into.(runtime.Unstructured); wanted && json.Unmarshal(data, &answer.Object) == nil && answer.GetKind() != "" && answer.GetKind() != "Status" {
		kind := answer.GroupVersionKind()
		switch into := into.(type) {
		case *unstructured.Unstructured:
			*into = answer
			return into, &kind, nil
		case *unstructured.UnstructuredList:
			if fillList(into, &answer) {
				return into, &kind, nil
			}
		}
	}
	return d.usual.Decode(data, defaults, into)
}

func fillList(list *unstructured.UnstructuredList, answer *unstructured.Unstructured) (wellFormed bool) {
	items := model.Maps(answer.Object, "items")
	if all, ok := answer.Object["items"].([]any); !ok || len(all) != len(items) {
		return false
	}
	delete(answer.Object, "items")
	list.Object, list.Items = answer.Object, make([]unstructured.Unstructured, len(items))
	for i, item := range items {
		// The items of a built-in kind's list do not say what they are.
		if list.Items[i].Object = item; item["kind"] == nil && item["apiVersion"] == nil {
			item["kind"], item["apiVersion"] = strings.TrimSuffix(answer.GetKind(), "List"), answer.GetAPIVersion()
		}
	}
	return true
}

package cluster

import (
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// newREST returns a client for any kind that decodes an answer once. client-go's
// dynamic one goes over it three times or more, which tells with large CRDs.
func newREST(config *rest.Config, shared *http.Client) (rest.Interface, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion, config.NegotiatedSerializer = nil, onePassSerializer{config.NegotiatedSerializer}
	config.AcceptContentTypes = runtime.ContentTypeJSON
	return rest.UnversionedRESTClientForConfigAndClient(config, shared)
}

type onePassSerializer struct{ runtime.NegotiatedSerializer }

func (s onePassSerializer) DecoderToVersion(decoder runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	return onePassDecoder{s.NegotiatedSerializer.DecoderToVersion(decoder, version)}
}

// onePassDecoder leaves all but a well-formed object to the usual decoder.
type onePassDecoder struct{ usual runtime.Decoder }

func (d onePassDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	var answer unstructured.Unstructured
	if into, wanted := into.(*unstructured.Unstructured); wanted && json.Unmarshal(data, &answer.Object) == nil && answer.GetKind() != "" && answer.GetKind() != "Status" {
		*into = answer
		return into, new(answer.GroupVersionKind()), nil
	}
	return d.usual.Decode(data, defaults, into)
}

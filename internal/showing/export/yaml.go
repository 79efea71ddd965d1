package export

import "github.com/refit-k8s/refit/internal/deciding/manifest"

func encode(value any) []byte { return []byte(manifest.Marshal(value) + "\n") }

// documents encodes a YAML stream.
func documents[T any](values ...T) (out []byte) {
	for _, value := range values {
		out = append(append(out, "---\n"...), encode(value)...)
	}
	return out
}

// must is for errors that only data which did not come from JSON could cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

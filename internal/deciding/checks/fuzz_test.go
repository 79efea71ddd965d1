package checks

import (
	"net/url"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

// An override never reaches a check or an object that it does not name.
func FuzzAllow(f *testing.F) {
	seeded.Fuzz(f, "unowned", "unowned=Deployment/shop/web", "unowned=Deployment shop/web", "downgrade=crd/web")
	id := model.NewID(model.Deployment, "shop", "web")
	f.Fuzz(func(t *testing.T, spec string) {
		allowed, _ := Allow([]string{spec})
		name, object, scoped := strings.Cut(strings.TrimSpace(spec), "=")
		if decoded, err := url.PathUnescape(object); err == nil {
			object = decoded
		}
		for _, c := range All() {
			if allowed.Has(c, id) && (c.Name != name || c.Override == "" || scoped && object != "web" && !strings.HasSuffix(object, "/web") && object != "Deployment web") {
				t.Fatalf("it overrides %s", c.Name)
			}
		}
	})
}

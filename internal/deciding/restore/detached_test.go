package restore

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestDetachThenAttach(t *testing.T) {
	ref := func(name, uid string, controller bool) metav1.OwnerReference {
		return metav1.OwnerReference{APIVersion: "a.test/v1", Kind: "Widget", Name: name, UID: types.UID(uid), Controller: &controller}
	}
	type refs = []metav1.OwnerReference
	old := ref("db", "old", true)
	restored := ref("db", "new", true)
	for name, c := range map[string]struct{ meanwhile, want, stillDetached refs }{
		"nothing else happens":           {want: refs{restored}},
		"it gets another owner":          {meanwhile: refs{ref("x", "x", false)}, want: refs{ref("x", "x", false), restored}},
		"the operator attaches it again": {meanwhile: refs{restored}, want: refs{restored}},
		"another controller adopts it":   {meanwhile: refs{ref("x", "x", true)}, want: refs{ref("x", "x", true)}, stillDetached: refs{old}},
	} {
		t.Run(name, func(t *testing.T) {
			obj := &metav1.ObjectMeta{OwnerReferences: refs{old}}
			Detach(obj, old)
			if len(obj.OwnerReferences) > 0 || !reflect.DeepEqual(Owners(obj), refs{old}) || obj.Labels[detachedLabel] == "" {
				t.Fatalf("detached, it is %+v", obj)
			}
			obj.OwnerReferences = c.meanwhile
			Attach(obj, restored)
			marked := obj.Labels != nil || obj.Annotations != nil
			if !reflect.DeepEqual(obj.OwnerReferences, c.want) || !reflect.DeepEqual(Detached(obj), c.stillDetached) || marked != (c.stillDetached != nil) {
				t.Errorf("attached, it is %+v", obj)
			}
		})
	}
}

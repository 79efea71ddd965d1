package undo

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// server is one ConfigMap, with the field managers that an API server would keep.
type server struct {
	data    map[string]string
	holders map[string][]string
	uid     types.UID
}

func newServer(manager string, data map[string]string) *server {
	s := &server{map[string]string{}, map[string][]string{}, "first"}
	for key, value := range data {
		s.set(manager, key, value)
	}
	return s
}

// set takes a key from its holders if it changes that, and otherwise shares it. An empty value removes it.
func (s *server) set(manager, key, value string) {
	if s.data[key] != value {
		s.holders[key] = nil
	}
	s.data[key] = value
	s.holders[key] = append(s.holders[key], manager)
	if value == "" {
		delete(s.data, key)
		delete(s.holders, key)
	}
}

func (s *server) get() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(model.ConfigMap.WithVersion("v1"))
	obj.SetName("x")
	obj.SetUID(s.uid)
	_ = unstructured.SetNestedStringMap(obj.Object, s.data, "data")
	var entries []metav1.ManagedFieldsEntry
	for _, manager := range []string{fields.Manager, "other"} {
		held := map[string]struct{}{}
		for key, holders := range s.holders {
			if slices.Contains(holders, manager) {
				held["f:"+key] = struct{}{}
			}
		}
		if len(held) > 0 {
			set, _ := json.Marshal(map[string]any{"f:data": held})
			entries = append(entries, metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(string(set))})
		}
	}
	obj.SetManagedFields(entries)
	return obj
}

var id = model.NewID(model.ConfigMap, "", "x")

// However a run's writes and others' changes interleave, the undo leaves what the others alone would have made.
func TestUndoLeavesWhatOthersAloneWouldHave(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		start := map[string]string{"a": "0", "b": "0"}
		live, without := newServer(fields.Manager, start), newServer(fields.Manager, start)
		log := NewLog(model.Snapshot{{ID: id, Object: live.get()}})
		certain := true // that the last write's reply came
		for i := range rapid.IntRange(1, 8).Draw(t, "steps") {
			key, value := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key"), strconv.Itoa(i+1)
			switch step := rapid.SampledFrom([]string{"write", "write the same", "reply lost", "refused", "change", "remove"}).Draw(t, "step"); step {
			case "change":
				live.set("other", key, value)
				without.set("other", key, value)
			case "remove": // only a reply tells that from a removal by the run
				if certain && live.data[key] != "" {
					live.set("other", key, "")
					without.set("other", key, "")
				}
			default:
				log.Sending(id, live.get(), false)
				if step == "write the same" {
					value = live.data[key]
				}
				if step != "refused" {
					live.set(fields.Manager, key, value)
				}
				certain = strings.HasPrefix(step, "write")
				if certain {
					log.Wrote(id, live.get())
				}
			}
		}
		after, entry := live.get(), log.Entries()[0]
		if entry.Landed(after) {
			after = fields.Restoring(entry.Target(after), after)
		}
		if got, _, _ := unstructured.NestedStringMap(after.Object, "data"); !maps.Equal(got, without.data) {
			t.Fatalf("the undo leaves %v, and without the run there would be %v", got, without.data)
		}
	})
}

func TestWhoseObjectItIs(t *testing.T) {
	ours, theirs := newServer(fields.Manager, map[string]string{"a": "1"}).get(), newServer("other", map[string]string{"a": "1"}).get()
	for name, c := range map[string]struct {
		run     func(*Log)
		now     *unstructured.Unstructured
		deletes bool
	}{
		"never sent":      {func(*Log) {}, ours, false},
		"refused":         {func(l *Log) { l.Sending(id, nil, false) }, theirs, false},
		"its reply lost":  {func(l *Log) { l.Sending(id, nil, false) }, ours, true},
		"lost, and again": {func(l *Log) { l.Sending(id, nil, false); l.Sending(id, ours, false); l.Wrote(id, ours) }, ours, true},
		"theirs, applied": {func(l *Log) { l.Sending(id, nil, false); l.Sending(id, theirs, false); l.Wrote(id, ours) }, ours, false},
		"made anew since": {func(l *Log) { l.Sending(id, nil, false); l.Wrote(id, ours) }, theirs, false},
	} {
		log := NewLog(model.Snapshot{{ID: id}})
		c.run(log)
		if entry := log.Entries()[0]; (entry.Before == nil && entry.Landed(c.now)) != c.deletes {
			t.Errorf("%s: got %+v", name, entry)
		}
	}
}

func TestWhatAHookChangedIsNoStateToGoBackTo(t *testing.T) {
	for kind, want := range map[schema.GroupKind]string{model.ConfigMap: "running", model.Secret: "stopped"} {
		live := newServer(fields.Manager, map[string]string{"a": "running"})
		entry := Entry{ID: model.NewID(kind, "", "x"), Before: live.get()}
		live.set("other", "a", "stopped")
		if got := model.Text(entry.Following(live.get(), true).Before.Object, "data", "a"); got != want {
			t.Errorf("a %s goes back to %s", kind.Kind, got)
		}
	}
}

// Package dryrun foresees the API server's answers to dry runs, for a user who may only get and list.
//
// CRDs and custom resources are judged by the server's own code. That for the built-in kinds cannot be
// imported, so this package restates their defaults, their immutable fields and their common faults. What it
// has no rule for, it accepts. It knows nothing of admission, of quotas and of addresses that are taken.
package dryrun

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Locally returns an Ask that answers DryRun, DryDelete and Access itself, and passes the rest on.
// It asks only for the CRDs of custom resources, once each, and for the StorageClass of a PVC that grows.
//
// A Write's Live without a UID is taken for an older manifest, which the Write replaces whole.
// Whether a kind is served and a namespace exists is for the caller to find out. The error is a
// facts.Unread if one of those objects cannot be read, and for Access it is facts.ErrReadOnly.
func Locally(ask facts.Ask, catalog *model.Catalog) facts.Ask {
	s := &server{ask: ask, catalog: catalog, cores: make(chan struct{}, runtime.GOMAXPROCS(0))}
	return func(questions ...facts.Question) {
		var rest []facts.Question
		var runs errgroup.Group
		runs.SetLimit(runtime.GOMAXPROCS(0))
		for _, question := range questions {
			switch q := question.(type) {
			case *facts.DryRun:
				runs.Go(func() error {
					q.Answer(s.try(q))
					return nil
				})
			case *facts.DryDelete:
				q.Fail(deletable(q.ID))
			case *facts.Access:
				q.Fail(facts.ErrReadOnly)
			default:
				rest = append(rest, q)
			}
		}
		_ = runs.Wait() // none fails
		if len(rest) > 0 {
			ask(rest...)
		}
	}
}

// server stands in for one API server.
type server struct {
	catalog  *model.Catalog
	checkers sync.Map // see checker
	// cores bounds the CRDs that are judged at once, for all callers: each takes many times its size.
	cores chan struct{}

	asking sync.Mutex // an Ask need not be safe for concurrent use
	ask    facts.Ask
}

func (s *server) get(id model.ObjectID) facts.Live {
	s.asking.Lock()
	defer s.asking.Unlock()
	return s.ask.Get(id)[id]
}

func (s *server) try(run *facts.DryRun) (facts.Outcome, error) {
	write := run.Write
	if run.Anew || run.Elsewhere {
		write.Live = nil
	}
	if model.Is(write.ID, model.CRD) {
		s.cores <- struct{}{}
		defer func() { <-s.cores }()
		return s.definition(write)
	}
	judge := s.builtIn
	if model.Custom(write.ID) {
		judge = s.custom
	}
	out, err := judge(write)
	if write.Live != nil && (apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) {
		write.Live = nil
		_, out.CreateErr = judge(write)
	}
	if run.Elsewhere || run.Anew && (run.Write.Live != nil || write.ID.Name == "") {
		out.Result = nil
	}
	return out, err
}

func deletable(id model.ObjectID) error {
	if model.Is(id, model.Namespace) && slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, id.Name) {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "namespaces"}, id.Name, errors.New("this namespace may not be deleted"))
	}
	return nil
}

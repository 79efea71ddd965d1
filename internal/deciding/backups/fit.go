package backups

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/klauspost/compress/gzip"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// backupShare is the part of a backup that goes into one namespace.
type backupShare struct {
	estimate
	trial *facts.DryRun
	quota *quota
}

// checkBackupFits finds out whether the cluster takes the backup that a plan has, and takes its room from the home's quota.
func checkBackupFits(e pass.Env, p *plan.Plan, home *quota) {
	step := p.Backup()
	if p.BackupHome == nil || len(step.Objects) == 0 {
		return
	}
	shares := map[string]*backupShare{p.BackupHome.Release.Namespace: {}}
	var questions []facts.Question
	var objects []*facts.Object
	for _, id := range step.Objects {
		objects = append(objects, &facts.Object{ID: id})
		shares[p.BackupHome.NamespaceFor(id)] = &backupShare{}
	}
	for _, kind := range step.Kinds {
		query := facts.Query{Kind: kind.GroupKind(), Version: kind.Version}
		questions = append(questions, &facts.Each{Query: query, Visit: shares[p.BackupHome.Release.Namespace].add})
	}
	for namespace, share := range shares {
		share.trial = backupTrial(model.ReleaseID{Namespace: namespace, Name: e.Release.Name})
		questions = append(questions, share.trial)
		share.quota = home
		if namespace != home.Namespace {
			share.quota = quotaOf(namespace)
			questions = append(questions, &share.quota.Each)
		}
	}
	// A read that fails here fails the backup itself, which comes before any change.
	e.Ask(append(questions, facts.Many(objects)...)...)
	for _, q := range objects {
		if q.Value != nil {
			shares[p.BackupHome.NamespaceFor(q.ID)].add(q.Value)
		}
	}
	for namespace, share := range shares {
		if why := share.refusal(e, p, namespace); why != "" {
			e.Add(check.BackupRefused.Block(model.NamespaceID(namespace), "The run needs a backup, which cannot be kept here: "+why+".",
				"{option} to write it to this machine, and keep that file safe.", check.BackupFile))
		}
	}
}

// backupTrial creates a Secret like those of a backup. Without a name it needs no RBAC permission to patch.
func backupTrial(id model.ReleaseID) *facts.DryRun {
	secret := release.Split{Purpose: release.Backup, Release: id, Name: "trial"}.Secrets([]byte("-"))[0]
	secret.GenerateName = secret.Name
	secret.Name = ""
	body, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(secret) // plain data
	obj := &unstructured.Unstructured{Object: body}
	return &facts.DryRun{Write: model.Write{ID: model.IDOf(obj), Object: obj}, Anew: true}
}

func (s *backupShare) refusal(e pass.Env, p *plan.Plan, namespace string) string {
	size := s.size()
	err := s.trial.Err()
	created := namespace == e.Release.Namespace && len(p.Setup) > 0
	switch {
	case size > release.LargestBackup:
		return "it would pass " + model.Bytes(release.LargestBackup)
	case err != nil && !apierr.WebhookDown(err) && (!apierrors.IsNotFound(err) || !created):
		return fmt.Sprintf("the server refuses its Secret (%v)", err)
	}
	if !s.quota.take(release.Parts(size)) {
		return fmt.Sprintf("ResourceQuota %s has room for %s, and the run needs %d", s.quota.name, model.Count(s.quota.room, "more Secret"), s.quota.needed)
	}
	return ""
}

// estimate tells the size of an archive from its objects. It is safe for concurrent use.
type estimate struct {
	mu    sync.Mutex
	zip   *gzip.Writer
	bytes counter
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func (s *estimate) add(obj *unstructured.Unstructured) {
	const entryHeader = 32 // tar's, once it is zipped
	obj.SetManagedFields(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.zip == nil {
		s.zip = gzip.NewWriter(&s.bytes)
	}
	if s.bytes <= release.LargestBackup {
		s.bytes += entryHeader
		_ = json.NewEncoder(s.zip).Encode(obj.Object) // it came from JSON, and a counter cannot fail
	}
}

func (s *estimate) size() int {
	if s.zip != nil {
		_ = s.zip.Close()
	}
	return int(s.bytes)
}

package backup

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/storage"
)

// Secrets is the Place for archives in the cluster, beside a release's records.
type Secrets struct {
	Store storage.Store
	Home  model.BackupHome
}

func (s Secrets) namespaceFor(obj *unstructured.Unstructured) string {
	if obj == nil {
		return s.Home.Release.Namespace
	}
	return s.Home.NamespaceFor(model.IDOf(obj))
}

func (s Secrets) start(namespace string, header Header, recipients []Recipient) (_ draft, err error) {
	d := &secretsDraft{Secrets: s, namespace: namespace, header: header, recipients: recipients}
	d.Writer, err = newWriter(&d.data, header, recipients)
	return d, err
}

type secretsDraft struct {
	Secrets
	*Writer
	namespace  string
	header     Header
	recipients []Recipient
	data       capped

	digesting sync.Mutex
	digests   []string // of each object
}

// capped is a buffer for what the cluster takes.
type capped struct{ bytes []byte }

func (c *capped) Write(p []byte) (int, error) {
	if len(c.bytes)+len(p) > release.LargestBackup {
		return 0, fmt.Errorf("it passes the %s that refit keeps in the cluster", model.Bytes(release.LargestBackup))
	}
	c.bytes = append(c.bytes, p...)
	return len(p), nil
}

// Add also notes what tells the object from others. For an encrypted archive
// that has no values in it, or guesses could be tried against the digest.
func (d *secretsDraft) Add(obj *unstructured.Unstructured) error {
	identity := []any{fields.Content(obj), obj.Object["status"]}
	if len(d.recipients) > 0 {
		identity = []any{obj.GetAPIVersion(), obj.GetUID(), obj.GetResourceVersion()}
	}
	text, err := json.Marshal(identity)
	if err != nil {
		return err
	}
	d.digesting.Lock()
	d.digests = append(d.digests, fmt.Sprintf("%x", sha256.Sum256(text)))
	d.digesting.Unlock()
	return d.Writer.Add(obj)
}

func (d *secretsDraft) commit(ctx context.Context, archive model.Archive) (model.Archive, error) {
	if err := d.close(); err != nil {
		return archive, err
	}
	for _, recipient := range d.recipients {
		d.digests = append(d.digests, recipient.text)
	}
	slices.Sort(d.digests)
	digest := sha256.Sum256([]byte(strings.Join(d.digests, "\n")))

	archive.Name = d.header.Action + "-" + d.header.Created.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:5])
	archive.Namespace = d.namespace
	archive.Release = d.Home.Release.Name
	archive.Created = d.header.Created
	archive.Size = len(d.data.bytes)
	return d.Store.SaveBackup(ctx, archive, d.data.bytes, digest[:])
}

func (*secretsDraft) discard() {}

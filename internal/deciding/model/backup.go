package model

import (
	"fmt"
	"strings"
	"time"
)

// Archive is one backup. It is a part of the Go API and the JSON output.
type Archive struct {
	// Path is that of its file, and empty for one in the cluster.
	Path string `json:"path"`
	// Objects counts them by KIND.GROUP, such as Certificate.cert-manager.io or Secret.
	Objects   map[string]int `json:"objects"`
	Encrypted bool           `json:"encrypted,omitempty"`

	// The rest is for one in the cluster.
	Name      string    `json:"name,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Release   string    `json:"release,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	// Size is in bytes.
	Size int `json:"size,omitempty"`
	// Incomplete says that a run stopped while it wrote or deleted the backup, which cannot be restored.
	Incomplete bool `json:"incomplete,omitempty"`
}

// String reads "saved.tar.gz", or "upgrade-20300101-120000-k3x7a in namespace shop".
func (a Archive) String() string {
	if a.Path != "" {
		return a.Path
	}
	return a.Name + " in namespace " + a.Namespace
}

// BackupHome says where in the cluster a release's backups go.
type BackupHome struct {
	// Release goes by its Stored name.
	Release ReleaseID
	// Own has the Secrets that the release's records or its source hold.
	Own map[ObjectID]bool
}

// NamespaceFor leaves another's Secret in its namespace, so that nobody new can read it.
func (h BackupHome) NamespaceFor(id ObjectID) string {
	if Is(id, Secret) && !h.Own[id] {
		return id.Namespace
	}
	return h.Release.Namespace
}

// ClusterID tells one cluster from another.
type ClusterID struct {
	// UID is that of the namespace kube-system, or empty if that could not be read.
	UID string `json:"uid,omitempty"`
	// Server is the API server's host and port. One cluster can have several.
	Server string `json:"server,omitempty"`
}

// Differs reports whether two clusters are not the same, as far as is known.
func (c ClusterID) Differs(other ClusterID) bool {
	if c.UID != "" && other.UID != "" {
		return c.UID != other.UID
	}
	return c.Server != "" && other.Server != "" && c.Server != other.Server
}

func (c ClusterID) String() string { return strings.TrimSpace(fmt.Sprintf("%s %.8s", c.Server, c.UID)) }

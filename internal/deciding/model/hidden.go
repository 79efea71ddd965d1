package model

// Hidden stands, in a plan, for what the changes' digests leave out: Secrets' values, and what may be a
// checksum of one. Its digests are HMACs whose key is in the cluster and not in the plan.
type Hidden struct {
	// Key names the object whose UID is the key. It is zero, and the digests are empty, if none could be read.
	Key ObjectID `json:"key,omitzero"`
	// Values is the digest of the user's values.
	Values string        `json:"values,omitempty"`
	Fields []HiddenField `json:"fields"`
}

// HiddenField is one field that a change writes.
type HiddenField struct {
	Object ObjectID `json:"object"`
	Field  string   `json:"field"`
	Digest string   `json:"digest,omitempty"`
	// Random says that the chart renders it otherwise each time. It then has no digest.
	Random bool `json:"random,omitempty"`
}

package model

// Effect is one thing that a change does to an object. From is empty for what comes, and To for what goes.
type Effect struct {
	// Topic is one of these, with what Name, From and To then hold:
	//
	//	image       a container, and its image
	//	replicas    nothing, and their number
	//	permission  a resource, and the verbs that a role gains on it
	//	binding     a subject or an aggregated ClusterRole, and the role that it gains
	//	webhook     an admission or conversion webhook, and its failure policy
	//	version     a CRD's version, and "served" or "stored"
	//	field       the path of a field that changes, and no values
	Topic  string   `json:"topic"`
	Object ObjectID `json:"object"`
	Name   string   `json:"name,omitempty"`
	From   string   `json:"from,omitempty"`
	To     string   `json:"to,omitempty"`
}

// The topics of an Effect.
const (
	OfImage      = "image"
	OfReplicas   = "replicas"
	OfPermission = "permission"
	OfBinding    = "binding"
	OfWebhook    = "webhook"
	OfVersion    = "version"
	OfField      = "field"
)

package plan

import "github.com/refit-k8s/refit/internal/deciding/model"

// Reattach gives an object back its references to some owners that it was detached from.
type Reattach struct {
	ID     model.ObjectID
	Owners []model.ObjectID
}

func (s Reattach) Changes() []Change {
	var owners []string
	for _, owner := range s.Owners {
		owners = append(owners, owner.String())
	}
	return listed(Updates, s.ID, "owned by "+model.Few(owners)+" again")
}

func (s Reattach) Permissions() []Permission { return need(s.ID, "get", "patch") }

package export

import (
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Guard returns the policy and the binding of each API group's guard in a file, with a kustomization.
func Guard(names []string) (*Result, error) {
	groups, err := model.Groups(names)
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, group := range groups {
		var bodies []map[string]any
		for _, obj := range guard.Objects(group) {
			bodies = append(bodies, obj.Object)
		}
		files[fileName(group)] = documents(bodies...)
	}
	return &Result{Title: "guard", Files: files.kustomized()}, nil
}

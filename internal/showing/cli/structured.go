package cli

import (
	"cmp"
	"slices"

	"github.com/refit-k8s/refit"
)

// structuredEntry is an item of helm-diff's --output structured.
type structuredEntry struct {
	APIVersion     string `json:"apiVersion,omitempty"`
	Kind           string `json:"kind"`
	Namespace      string `json:"namespace"`
	Name           string `json:"name"`
	ChangeType     string `json:"changeType"`
	ResourceStatus struct {
		OldExists bool `json:"oldExists"`
		NewExists bool `json:"newExists"`
	} `json:"resourceStatus"`
	Changes           []refit.FieldChange `json:"changes,omitempty"`
	ChangesSuppressed bool                `json:"changesSuppressed,omitempty"`
}

func (v *diffView) structured(result *refit.Result) []structuredEntry {
	entries := []structuredEntry{}
	for _, c := range result.Changes {
		if diffWords[c.Action] == "" {
			continue
		}
		fields := cmp.Or(c.Fields, &refit.FieldDiff{})
		entry := structuredEntry{
			APIVersion: fields.APIVersion, Kind: c.Object.Kind, Namespace: cmp.Or(c.Object.Namespace, result.Namespace), Name: c.Object.Name,
			ChangeType: diffWords[c.Action], ChangesSuppressed: slices.Contains(v.kinds, c.Object.Kind),
		}
		entry.ResourceStatus.OldExists = c.Action != "create"
		entry.ResourceStatus.NewExists = c.Action != "delete"
		if !entry.ChangesSuppressed {
			entry.Changes = fields.Changes
		}
		entries = append(entries, entry)
	}
	return entries
}

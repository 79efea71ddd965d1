package review

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// hiddenDeparture says how an object's hidden fields are not the reviewed ones, or returns "".
func hiddenDeparture(reviewed, fresh *model.Hidden, id model.ObjectID) string {
	now := fieldsOf(fresh, id)
	switch {
	case len(now) == 0:
		return ""
	case reviewed == nil:
		return "It has Secret values or checksums, and an older refit wrote the reviewed plan, with no digest of them."
	case reviewed.Key == model.ObjectID{}:
		return "It has Secret values or checksums, and the reviewed plan has no digest of them. Its user could read no object to take a key from, such as the release's Namespace."
	case fresh.Key != reviewed.Key:
		return "Its Secret values or checksums cannot be compared: their key is the UID of " + reviewed.Key.String() + ", which is gone or cannot be read."
	}
	then := fieldsOf(reviewed, id)
	var changed, random []string
	for _, field := range now {
		switch {
		case slices.Contains(then, field):
		case slices.Contains(then, model.HiddenField{Object: id, Field: field.Field, Random: true}):
			random = append(random, field.Field)
		default:
			changed = append(changed, field.Field)
		}
	}
	switch {
	case len(changed) > 0:
		return "It has another value than the reviewed one in " + model.Few(changed) + "."
	case len(random) > 0 && reviewed.Values != fresh.Values: // a random field may also hold one of them, as a salted hash does
		return "The chart's values are not the reviewed ones, and may go into " + model.Few(random) + "."
	}
	return ""
}

func fieldsOf(hidden *model.Hidden, id model.ObjectID) (fields []model.HiddenField) {
	if hidden == nil {
		return nil
	}
	for _, field := range hidden.Fields {
		if field.Object == id {
			fields = append(fields, field)
		}
	}
	return fields
}

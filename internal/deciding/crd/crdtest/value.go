package crdtest

// Value draws a value that mostly has the types that s asks for, and heeds no
// other constraint. Now and then it holds a null or an unknown field.
func (d Dice) Value(s Map) any {
	switch s["type"] {
	case "object":
		return d.fields(s)
	case "array":
		items := []any{}
		for range d(4) {
			items = append(items, d.Value(child(s, "items")))
		}
		return items
	case "string":
		return d.text()
	case "integer":
		return d.integer()
	case "number":
		return pick[any](d, 0.5, 2.5, int64(1))
	case "boolean":
		return d(2) == 0
	}
	if s[intOrStringKey] == true {
		return pick(d, d.text, d.integer)()
	}
	return pick(d, d.text, d.integer, d.freeForm)()
}

func (d Dice) fields(s Map) Map {
	value := Map{}
	for _, name := range names {
		field := child(child(s, "properties"), name)
		if field == nil {
			field = child(s, "additionalProperties")
		}
		switch roll := d(12); {
		case roll < 8 && (field != nil || s[preserveKey] == true || roll == 7):
			value[name] = d.Value(field)
		case roll == 11:
			value[name] = nil
		}
	}
	return value
}

func (d Dice) text() any { return pick(d, "x", "y", "xy", "", "2020-01-02") }

func (d Dice) integer() any { return pick[int64](d, 0, 1, 2, -1, 1<<40) }

func (d Dice) freeForm() any {
	fields := Map{pick(d, names...): pick(d, d.text(), d.integer(), any(Map{"a": true}))}
	return pick[any](d, fields, fields, []any{fields})
}

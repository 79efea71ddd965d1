package cli

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
)

// goAPI adds what the root package exports, as the compiler sees it.
func (s *surface) goAPI() {
	const root = "github.com/refit-k8s/refit"
	compiled, err := exec.CommandContext(s.Context(), "go", "list", "-export", "-f", "{{.Export}}", root).Output()
	s.must(err)
	open := func(string) (io.ReadCloser, error) { return os.Open(strings.TrimSpace(string(compiled))) }
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(root)
	s.must(err)

	var exported []types.Object
	names := typeNames{}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			exported = append(exported, object)
			if _, isType := object.(*types.TypeName); isType {
				names[types.Unalias(object.Type())] = name
			}
		}
	}
	for _, object := range exported {
		switch name, t := object.Name(), object.Type(); object := object.(type) {
		case *types.Const:
			s.add("go const %s %s = %s", name, names.of(t), object.Val().ExactString())
		case *types.Var:
			s.add("go var %s %s", name, names.of(t))
		case *types.Func:
			s.add("go func %s %s", name, names.of(t))
		case *types.TypeName:
			s.goType(name, t, names)
		}
	}
}

func (s *surface) goType(name string, t types.Type, names typeNames) {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		s.add("go type %s struct", name)
		for field := range fields.Fields() {
			if field.Exported() {
				s.add("go field %s.%s %s", name, field.Name(), names.of(field.Type()))
			}
			if field.Exported() && field.Embedded() {
				s.add("go field %s.%s is embedded", name, field.Name())
			}
		}
	} else {
		s.add("go type %s %s", name, names.of(t.Underlying()))
	}
	for receiver, t := range map[string]types.Type{name: t, "*" + name: types.NewPointer(t)} {
		for method := range types.NewMethodSet(t).Methods() {
			if method.Obj().Exported() {
				s.add("go method %s.%s %s", receiver, method.Obj().Name(), names.of(method.Type()))
			}
		}
	}
}

// typeNames spells types as a caller does, so that one behind an alias may move and a parameter be renamed.
type typeNames map[types.Type]string

func (n typeNames) of(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return "*" + n.of(t.Elem())
	case *types.Slice:
		return "[]" + n.of(t.Elem())
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", n.of(t.Key()), n.of(t.Elem()))
	case *types.Signature:
		if t.Variadic() {
			return "variadic func" + n.of(t.Params()) + n.of(t.Results())
		}
		return "func" + n.of(t.Params()) + n.of(t.Results())
	case *types.Tuple:
		var parts []string
		for v := range t.Variables() {
			parts = append(parts, n.of(v.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	default:
		if name, found := n[t]; found {
			return name
		}
		return t.String()
	}
}

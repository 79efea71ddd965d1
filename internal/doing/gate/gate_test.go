package gate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// writers are the only functions that may change a cluster, and why each may.
// A new destructive write belongs behind the checks that these make.
var writers = map[string]string{
	"gate.admit":       "checks a CRD's objects first",
	"gate.scale":       "keeps a StatefulSet's PVCs",
	"gate.removeOne":   "deletes only what is archived and approved",
	"gate.strip":       "follows protect, and needs --allow finalizers",
	"gate.touch":       "follows the backup, and wants proof",
	"gate.touchSeen":   "follows the backup, and wants proof",
	"gate.finish":      "trims storedVersions after that proof",
	"gate.SetManagers": "changes only managedFields",
	"gate.SetStatus":   "changes only a restored object's status",

	"storage.use":    "Helm's storage, for records",
	"storage.save":   "a record",
	"storage.Delete": "a record",

	"storage.createParts": "refit's own Secrets", "storage.DropParts": "refit's own Secrets",
	"cluster.Apply": "Writer", "cluster.Create": "Writer", "cluster.patch": "Writer", "cluster.touch": "Writer",
	"cluster.PatchSeen": "Writer", "cluster.Delete": "Writer",
	"lease.Take": "the Lease", "lease.try": "the Lease", "lease.renew": "the Lease", "lease.Release": "the Lease",
	"cluster.Can": "an access review, which stores nothing",
}

var mutating = []string{"Create", "Update", "UpdateStatus", "Patch", "Apply", "ApplyStatus", "Delete", "DeleteCollection", "Post", "Put", "Verb", "Evict"}

// writes reports whether a selector leads to a write. Package cluster holds the
// clients, and lends out only Write and Typed. Package lease keeps one, so both rules hold there.
func writes(pkg string, selector *ast.SelectorExpr, call *ast.CallExpr) bool {
	receiver, _ := selector.X.(*ast.Ident)
	mutates := call != nil && slices.Contains(mutating, selector.Sel.Name) && (receiver == nil || receiver.Name != "slices")
	if pkg == "cluster" || pkg == "lease" && mutates {
		return mutates
	}
	if call == nil && selector.Sel.Name == "Write" { // a client's method as a value, or else model.Write
		return aClient.MatchString(types.ExprString(selector.X))
	}
	return selector.Sel.Name == "Typed" || selector.Sel.Name == "Write" && len(call.Args) == 0 || newClient.MatchString(types.ExprString(selector))
}

var (
	aClient   = regexp.MustCompile(`(?i)(^c|client|(retrying|lister|with|clientFor)\(.*\))$`)
	newClient = regexp.MustCompile(`^(kubernetes|dynamic|metadata)\.New`)
)

func TestEveryWriteGoesThroughTheGate(t *testing.T) {
	found := map[string]bool{}
	files := token.NewFileSet()
	err := filepath.WalkDir("../../..", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "../../.." && (strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"sandbox", "bench", "e2e"}, entry.Name())) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, name, nil, 0)
		if err != nil {
			return err
		}
		for _, decl := range file.Decls {
			function := file.Name.Name + "."
			if decl, ok := decl.(*ast.FuncDecl); ok {
				function += decl.Name.Name
			}
			calls := map[ast.Expr]*ast.CallExpr{}
			ast.Inspect(decl, func(node ast.Node) bool {
				if call, ok := node.(*ast.CallExpr); ok {
					calls[call.Fun] = call
				}
				if selector, ok := node.(*ast.SelectorExpr); ok && writes(file.Name.Name, selector, calls[selector]) {
					if found[function] = true; writers[function] == "" {
						t.Errorf("%s: %s writes past the gate", files.Position(selector.Pos()), function)
					}
				}
				return true
			})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, function := range slices.Sorted(maps.Keys(writers)) {
		if !found[function] {
			t.Errorf("%s no longer writes; take it off the list", function)
		}
	}
}

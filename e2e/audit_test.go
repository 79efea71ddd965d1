package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	writeLine = regexp.MustCompile(`^write (\w+) /(?:api|apis/([^/]+))/[^/]+(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(/[^/]+)?$`)
	verbs     = map[string]string{"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
)

// audit wants each write that the proxy has seen since the last audit to be
// among the steps of a plan, and among the permissions that were reviewed for it.
func (w *world) audit() error {
	w.proxy.mu.Lock()
	writes := w.proxy.unaudited
	w.proxy.unaudited = nil
	w.proxy.mu.Unlock()

	var planned strings.Builder
	files, _ := os.ReadDir(w.plans) // it is made by the first refit
	for _, file := range files {
		name := filepath.Join(w.plans, file.Name())
		text, err := os.ReadFile(name)
		if pid, _ := strconv.Atoi(file.Name()); err == nil && syscall.Kill(pid, 0) != nil { // it has ended
			err = os.Remove(name)
		}
		if err != nil {
			return err
		}
		planned.Write(text)
	}
	lines := sets.New(strings.Fields(planned.String())...)
	var errs []error
	for _, write := range writes {
		m := writeLine.FindStringSubmatch(write)
		if m == nil {
			return fmt.Errorf("no plan has such a request: %s", write)
		}
		verb, group, namespace, resource, name := verbs[m[1]]+m[6], m[2], m[3], m[4], m[5]
		for _, how := range []string{"planned", "reviewed"} {
			prefix := strings.Join([]string{how, verb, group, resource, ""}, "|")
			// A create names its object only in its body.
			named := verb == "create" && strings.Contains(planned.String(), prefix+namespace+"|")
			if !named && !lines.HasAny(prefix+namespace+"|"+name, prefix+namespace+"|", prefix+"|") {
				errs = append(errs, fmt.Errorf("not %s: %s", how, write))
			}
		}
	}
	return errors.Join(errs...)
}

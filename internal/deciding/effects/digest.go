package effects

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Digest stands for what a change writes, or is empty if it applies no object.
// No guess at a Secret's value can be tried against it.
func Digest(c plan.Change, secrets *redact.Secrets) string {
	if c.Wanted == nil {
		return ""
	}
	text, _ := json.Marshal(digestible(c, secrets)) // it came from YAML
	return fmt.Sprintf("sha256:%x", sha256.Sum256(append(text, secrets.Text(specOf(c))...)))
}

func digestible(c plan.Change, secrets *redact.Secrets) map[string]any {
	_, shown := secrets.Change(nil, content(c.Object, c.Wanted))
	hideChecksums(shown, false)
	return shown
}

// specOf returns a CRD's spec, which content leaves out, and nothing for any other object.
func specOf(c plan.Change) string {
	if !model.Is(c.Object, model.CRD) {
		return ""
	}
	spec, _ := json.Marshal(c.Wanted.Object["spec"]) // it came from YAML
	return string(spec)
}

var (
	checksumKey = regexp.MustCompile(`(?i)checksum|hash|sha(1|256|512)|md5`)
	// longChecksum is one under any name, and anyChecksum one that may be cut short, in base64 or part of a text.
	longChecksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)
	anyChecksum  = regexp.MustCompile(`^[0-9a-fA-F]+$|[0-9a-fA-F]{8}|[A-Za-z0-9+/]{20}`)
)

// isChecksum goes by the value too, since upstream-hash-by: $host is a setting that a review must cover.
func isChecksum(name, value string) bool {
	return longChecksum.MatchString(value) || checksumKey.MatchString(name) && anyChecksum.MatchString(value)
}

// hideChecksums hides the labels, annotations and variables with which charts restart pods for a new
// Secret. A hash of a password would let guesses be tried. A Git commit looks the same, so Hidden returns them all.
func hideChecksums(node any, marks bool) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			hideChecksums(item, false)
		}
	case map[string]any:
		if isChecksum(model.Text(node, "name"), model.Text(node, "value")) {
			node["value"] = redact.Hidden
		}
		for key, value := range node {
			if text, ok := value.(string); ok && marks && isChecksum(key, text) {
				node[key] = redact.Hidden
			}
			hideChecksums(value, key == "annotations" || key == "labels")
		}
	}
}

package differential_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// reference returns a Helm's outcomes up to its first failure, after which it
// is in no state to compare with.
func (l *lab) reference(t *testing.T, name tool, s sequence) (outcomes []outcome) {
	t.Helper()
	folder := os.Getenv("REFIT_HELM_OUTCOMES")
	file := filepath.Join(folder, fmt.Sprintf("%s-%x.json", name, sha256.Sum256([]byte(s.describe(len(s.steps))))))
	if text, err := os.ReadFile(file); folder != "" && err == nil && json.Unmarshal(text, &outcomes) == nil {
		return outcomes
	}
	p := l.newPlayer(t, name, s.seed)
	for _, step := range s.steps {
		if p.take(t, step).Failed {
			break
		}
	}
	if folder != "" {
		if err := os.WriteFile(file, []byte(encode(p.outcomes)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return p.outcomes
}

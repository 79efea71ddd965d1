package differential_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// reference returns a Helm's outcomes. They end with a failure in the opening steps, which no generated fault has caused.
func (l *lab) reference(t *testing.T, name tool, s sequence) (outcomes []outcome) {
	t.Helper()
	folder := os.Getenv("REFIT_HELM_OUTCOMES")
	file := filepath.Join(folder, fmt.Sprintf("%s-%x.json", name, sha256.Sum256([]byte(s.describe(len(s.steps))))))
	if text, err := os.ReadFile(file); folder != "" && err == nil && json.Unmarshal(text, &outcomes) == nil {
		return outcomes
	}
	p := l.newPlayer(t, name, s.seed)
	for i, step := range s.steps {
		if p.take(t, step).Failed && i < s.common {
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

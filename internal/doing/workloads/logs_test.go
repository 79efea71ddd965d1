package workloads

import (
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/redact"
)

func TestALineThatWasCutShortIsLeftOut(t *testing.T) {
	log := "whole\n" + strings.Repeat("x", logLimit-11) + "hunte"
	if got := logLines(log, &redact.Secrets{}); !slices.Equal(got, []string{"log: whole", "log: (the rest is too long to show)"}) {
		t.Errorf("got %.200q", got)
	}
}

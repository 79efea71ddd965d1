package e2e_test

import (
	"slices"
	"testing"
)

func TestRefresh(t *testing.T) {
	s := installed(t, "refresh")
	s.run("pulumi refresh --yes --expect-no-changes")

	s.run("kubectl delete configmap operator -n NAME")
	s.run("pulumi refresh --yes --skip-preview", "1 updated")
	if got := s.release().Drift; !slices.Equal(got, []string{"create ConfigMap refresh/operator"}) {
		t.Fatalf("the drift is %q", got)
	}
	s.up("1 updated")
	s.greets("hello")

	s.run("helm upgrade operator ./widgets -n NAME --set greeting=meddled")
	s.run("pulumi refresh --yes --skip-preview", "1 updated")
	if got := s.release(); got.Revision != 3 || len(got.Drift) == 0 {
		t.Fatalf("after Helm's upgrade the outputs are %+v", got)
	}
	s.lacks(s.run("pulumi stack export"), "meddled")
	s.up("1 updated")
	s.greets("hello")
	s.settled()

	s.run("helm uninstall operator -n NAME")
	s.run("pulumi refresh --yes --skip-preview", "1 deleted")
	s.up("1 created")
	s.holds("NAME", "operator")
	s.kept()
}

func TestReleaseThatChangedHandsIsLeftAlone(t *testing.T) {
	s := installed(t, "hands")
	s.run("helm uninstall operator -n NAME")
	s.run("helm install operator ./widgets -n NAME --set greeting=theirs")

	s.change("values: {}", "values: {greeting: ours}")
	s.fails("pulumi up --yes --skip-preview", "release NAME/operator exists")
	s.run("pulumi refresh --preview-only", "no longer carries", "1 to delete")
	s.run("pulumi destroy --yes", "stays installed")
	s.holds("NAME", "operator")
	s.greets("theirs")
	s.kept()
}

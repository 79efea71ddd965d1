package e2e_test

import "testing"

// byHelm returns a stack beside a release that Helm installed, with a Widget that must last.
func byHelm(t *testing.T, name, release string) *stack {
	t.Helper()
	t.Parallel()
	s := newStack(t, name)
	s.run("helm install " + release + " ./widgets -n NAME --create-namespace --set greeting=from-helm")
	s.run("kubectl wait --for=condition=Established crd/widgets.NAME.example.com")
	s.addWidget()
	return s
}

func TestImport(t *testing.T) {
	s := byHelm(t, "import", "operator")
	s.fails("pulumi import refit:index:Release operator NAME/absent --yes", "does not exist")
	out := s.run("pulumi import refit:index:Release operator NAME/operator --yes --protect=false", "1 imported", "set `source`", "helm get values")
	s.lacks(out+s.run("pulumi stack export"), "from-helm")
	if got := s.release(); got.Revision != 1 || got.ChartVersion != "1.0.0" || len(got.CRDs) != 1 {
		t.Fatalf("the outputs are %+v", got)
	}

	s.program(widgets)
	s.run("pulumi preview", "loses them: greeting.")
	s.change("values: {}", "values: {greeting: from-helm}")
	s.lacks(s.up("1 updated"), "replace", "loses them")
	s.greets("from-helm")
	s.settled()

	s.run("pulumi destroy --yes")
	s.holds("NAME", "")
	s.kept()
}

// The release has a suffix, as Pulumi's Helm resource gives it.
func TestSwitchWithFrom(t *testing.T) {
	s := byHelm(t, "switch", "operator-1a2b3c4d")
	s.program(widgets)
	s.fails("pulumi preview", "crd-shared", "release NAME/operator-1a2b3c4d", "pulumi state delete")
	s.fails("pulumi up --yes --skip-preview", "crd-shared")
	s.holds("NAME", "operator-1a2b3c4d")

	s.change("values: {}", "from: NAME/operator-1a2b3c4d")
	s.up("loses them: greeting.")
	s.holds("NAME", "operator")
	s.greets("hello")
	s.kept()
	s.settled()

	// `from` may stay in the program.
	s.run("pulumi destroy --yes")
	s.up("nothing is taken over")
	s.kept()
}

func TestSwitchUnderTheSameName(t *testing.T) {
	s := byHelm(t, "same", "operator")
	s.program(widgets)
	s.fails("pulumi preview", "release NAME/operator exists", `from: "NAME/operator"`)
	s.change("values: {}", "from: NAME/operator")
	s.up()
	s.greets("hello")
	s.kept()

	other := newStack(t, "other")
	other.program(widgets)
	other.change("namespace: NAME", "namespace: same")
	other.fails("pulumi preview", "another refit resource manages it")
}

func TestSharingCanBeAllowed(t *testing.T) {
	s := byHelm(t, "share", "first")
	s.program(widgets)
	s.change("values: {}", "allow: [crd-shared]")
	s.up("warning: crd-shared")
	s.holds("NAME", "first operator")
	if got := s.release().CRDs; len(got) != 0 {
		t.Fatalf("the release holds %q, which is the first one's", got)
	}
}

package crd

import "testing"

func TestRisks(t *testing.T) {
	a := object("a: {type: string}")
	ab := object("a: {type: string}, b: {type: string}")
	for _, c := range []struct {
		name, live, next string
		want             []Risk
	}{
		{"a field is added", versions(stored("v1", a)), versions(stored("v1", ab)), nil},
		{"a field goes", versions(stored("v1", ab)), versions(stored("v1", a)), []Risk{{From: "v1", To: "v1"}}},
		{"it goes from another version", versions(served("v1", ab), stored("v2", ab)), versions(served("v1", a), stored("v2", ab)), []Risk{{From: "v1", To: "v1"}}},
		{"storage moves to less", versions(stored("v1", ab)), versions(served("v1", ab), stored("v2", a)), []Risk{{From: "v1", To: "v2"}}},
		{"storage moves to more", versions(stored("v1", a)), versions(served("v1", a), stored("v2", ab)), nil},
		{"a webhook moves it", versions(stored("v1", ab)), versions(served("v1", ab), stored("v2", a)) + ", " + webhook, nil},
		{"a webhook for one version converts nothing", versions(stored("v1", ab)) + ", " + webhook, versions(stored("v1", ab)), nil},
		{"pruning starts", versions(stored("v1", a)) + ", preserveUnknownFields: true", versions(stored("v1", a)), []Risk{{From: "v1", To: "v1"}}},
		{"nothing is served", versions(entry("v1", ab, "storage: true")), versions(stored("v1", a)), []Risk{{}}},
		{"nothing is served or lost", versions(entry("v1", a, "storage: true")), versions(stored("v1", ab)), nil},
	} {
		equal(t, c.name, Risks(define(t, c.live), define(t, c.next)), c.want)
	}
}

func TestAMigrationLeavesTheCRDAsItWas(t *testing.T) {
	before := manifest(t, versions(stored("v2", object(""), "additionalPrinterColumns: [{name: Size, type: string, jsonPath: .spec.size}]")))
	obj := before.DeepCopy()
	if err := Reinstate(obj, "v1"); err != nil {
		t.Fatal(err)
	}
	SetProofColumn(obj, ProofColumn+"killed")
	SetProofColumn(obj, ProofColumn+"again")
	during := parse(t, obj)
	equal(t, "stored", Stored(during), list("v2", "v1"))
	equal(t, "columns", len(during.Spec.Versions[0].AdditionalPrinterColumns), 2)
	equal(t, "risks", MigrationRisks(during), []Risk{{From: "v1", To: "v2", LossOnly: true}})
	RemoveLeftovers(obj)
	equal(t, "with a column", Migrating(parse(t, obj)), true)
	SetProofColumn(obj, "")
	equal(t, "afterwards", obj, before)
	equal(t, "without one", Migrating(parse(t, obj)), false)
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const otherReleases, otherCRDs = 300, 500

// crowd counts the round trips of some plans, before and after the cluster fills up with what is not theirs.
func (b *bench) crowd() error {
	c, err := b.makeChart("cert-manager", "v1.21.1", "templates")
	crd, crdErr := b.objectNamed(certificateCRD, "cert-manager", "v1.21.1", "crds.yaml")
	if err := errors.Join(err, crdErr); err != nil {
		return err
	}
	err = errors.Join(b.prepare(c), b.write("two-versions.yaml", widgets("true")), b.write("one-version.yaml", widgets("false")),
		b.shell("refit apply cert-manager ./cert-manager -n cert-manager --wait=false --no-hooks", "refit apply widgets two-versions.yaml"))
	if err != nil {
		return err
	}
	plan := func(name, args, want string) runner {
		return runner{name: name, run: b.command("refit "+args+distant, want)}
	}
	plans := []runner{
		plan("Plan a small upgrade", "plan cert-manager ./"+c.next()+" -n cert-manager --no-hooks", "Plan: upgrade"),
		plan("Plan to stop serving a version", "plan widgets one-version.yaml", "stops being served"),
		plan("Plan a move", "plan moved ./cert-manager -n cert-manager --from cert-manager/cert-manager --no-hooks", "move"),
		plan("Plan a purge", "uninstall cert-manager -n cert-manager --purge --dry-run", "Plan: uninstall"),
	}
	alone, err := b.contest("Alone", 1, plans...)
	if err != nil {
		return err
	}
	if err := cmp.Or(b.addReleases(), b.doctor("", "cert-manager"), b.addCRDs(manifest.Marshal(crd.Object))); err != nil {
		return err
	}
	crowded, err := b.contest("In a crowd", 1, plans...)
	if err != nil {
		return err
	}
	for i, p := range plans {
		b.report.crowdPlan(p.name, alone[i], crowded[i])
	}
	return b.doctor(" and "+model.Count(otherCRDs, "CRD"), "group-499.test")
}

// doctor sets that against Helm's listing of the releases.
func (b *bench) doctor(besides, want string) error {
	work := "`doctor`, " + model.Count(otherReleases, "release") + besides
	costs, err := b.contest(work, b.rounds,
		runner{name: "refit", run: b.command("refit doctor", want)}, runner{name: "Helm", run: b.command("helm4 list -A --max 0", "other-99")})
	if err == nil {
		b.report.compare(work, costs[0], "`helm list -A`", costs[1], target{ratio: 2, memory: 150 << 20})
	}
	return err
}

func widgets(oldServed string) string {
	const schema = "schema: {openAPIV3Schema: {type: object}}"
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.bench.test},
 spec: {group: bench.test, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, ` + schema + `}, {name: v1beta1, served: ` + oldServed + `, storage: false, ` + schema + `}]}}`
}

// addReleases stores records of cert-manager without its CRDs, under other names.
func (b *bench) addReleases() error {
	text, err := b.fromCorpus("cert-manager", "v1.21.1", "install.yaml")
	records := storage.Init(driver.NewSecrets(kubernetes.NewForConfigOrDie(b.cluster.Config).CoreV1().Secrets("default")))
	for i := 0; i < otherReleases && err == nil; i++ {
		name := fmt.Sprintf("other-%d", i)
		rendered := strings.ReplaceAll(text, "name: cert-manager", "name: "+name)
		err = records.Create(&helm.Release{
			Name: name, Namespace: "default", Version: 1, Info: &helm.Info{Status: common.StatusDeployed}, Manifest: rendered,
			Chart: &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "other", Version: "1.0.0"}, Templates: []*chartcommon.File{{Name: "templates/all.yaml", Data: []byte(rendered)}}},
		})
	}
	return err
}

// addCRDs creates copies of one of cert-manager's, each in a group of its own.
func (b *bench) addCRDs(text string) error {
	var all strings.Builder
	for i := range otherCRDs {
		all.WriteString(strings.ReplaceAll(text, "cert-manager.io", fmt.Sprintf("group-%d.test", i)) + "\n---\n")
	}
	return errors.Join(b.write("others.yaml", all.String()), b.shell("kubectl create -f others.yaml"))
}

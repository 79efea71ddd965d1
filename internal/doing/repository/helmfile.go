package repository

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/confine"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// helmfileReader has helmfile name a tree's units.
type helmfileReader struct{ *tree }

// Helmfile says how helmfile is asked for its releases.
type Helmfile struct {
	Environment string
	Selectors   []string
	// Binary is the helmBinary that deploys, if the helmfile does not name it.
	Binary string
	// Trusted lets the helmfile run programs, and read the environment and any file.
	Trusted bool
}

var helmfileName = regexp.MustCompile(`(^|[-._])helmfile([-._].*)?\.ya?ml(\.gotmpl)?$|^helmfile\.d$`)

var listsReleases = regexp.MustCompile(`(?m)^(releases|helmfiles): *(#.*)?\r?$`)

func isHelmfile(files artifact.Files, name string) bool {
	if helmfileName.MatchString(path.Base(name)) {
		return true
	}
	data, _ := files.Read(name) // a folder is none
	docs, _ := source.Documents(name, data)
	return slices.ContainsFunc(docs, func(doc manifest.Doc) bool {
		return listsReleases.MatchString(doc.Text) && !kindLine.MatchString(doc.Text)
	})
}

// plant adds a unit for each release or, if helmfile fails, one that says why.
func (t helmfileReader) plant() error {
	states, err := t.askHelmfile()
	if err != nil {
		if !t.proposed {
			return fmt.Errorf("--old: %w", err)
		}
		return t.plantFolder(t.newFolder(func() (*deployer.Content, error) { return nil, err }))
	}
	deploys := t.helmBinary()
	for _, state := range states {
		for _, r := range state.Repositories {
			if !t.proposed {
				t.hosts.Store(artifact.Host(r.URL), true)
			}
		}
		for _, release := range state.Releases {
			if err := t.addRelease(state, release, deploys); err != nil {
				return err
			}
		}
	}
	return nil
}

// askHelmfile runs `helmfile build`, which evaluates templates and prints each state with its values.
func (t helmfileReader) askHelmfile() ([]*helmfileState, error) {
	program, err := exec.LookPath("helmfile")
	if err != nil {
		return nil, errors.New("helmfile is not on the PATH")
	}
	helm, err := exec.LookPath("helm")
	if err != nil { // helmfile only asks it for its version
		helm, err = os.Executable()
	}
	scratch, failure := t.store.NewFiles()
	if err := cmp.Or(err, failure); err != nil {
		return nil, err
	}
	top := t.files.Dir
	args := []string{"--helm-binary", helm, "--no-color", "--quiet", "--allow-no-matching-release", "--file", filepath.Join(top, t.way)}
	if t.Helmfile.Environment != "" {
		args = append(args, "--environment="+t.Helmfile.Environment)
	}
	for _, selector := range t.Helmfile.Selectors {
		args = append(args, "--selector="+selector)
	}
	cmd := exec.CommandContext(t.ctx, program, append(args, "build", "--embed-values")...)
	cmd.Dir = top
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if t.Helmfile.Trusted {
		err = cmd.Run()
	} else {
		cmd.Env = []string{"HOME=" + scratch.Dir, "TMPDIR=" + scratch.Dir, "HELMFILE_UPGRADE_NOTICE_DISABLED=true"}
		if err := withoutPrograms(t.files); err != nil {
			return nil, err
		}
		err = confine.Run(cmd, confine.Rules{Run: []string{program, helm}, Read: []string{top}, Write: []string{scratch.Dir}})
	}
	if err == nil {
		return readStates(t.files, stdout.String())
	}
	err = fmt.Errorf("helmfile build: %s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	if !t.Helmfile.Trusted {
		err = fmt.Errorf("%w\nIt ran with no hooks, no programs, no network, no environment variables and no files but the checkout's. If it needs those and you trust it, pass --trust-helmfile", err)
	}
	return nil, err
}

// withoutPrograms deletes the copies of executables, which the dynamic loader could be made to run.
func withoutPrograms(files artifact.Files) error {
	return files.Walk(".", func(name string) error {
		if data, _ := files.Read(name); bytes.HasPrefix(data, []byte("\x7fELF")) {
			return files.Write(name, nil)
		}
		return nil
	})
}

var callsEnv = regexp.MustCompile(`\{\{[^}]*\benv +"`)

// readsEnvironment reports whether a helmfile that ran without it would have liked to.
func (t helmfileReader) readsEnvironment() (found bool) {
	if t.Helmfile.Trusted || !isHelmfile(t.files, t.way) {
		return false
	}
	_ = t.files.Walk(path.Dir(t.way), func(name string) error { // helmfile has just read the folder
		if path.Ext(name) == ".gotmpl" {
			data, _ := t.files.Read(name)
			found = found || callsEnv.Match(data)
		}
		return nil
	})
	return found
}

var namesBinary = regexp.MustCompile(`(?m)^helmBinary: *["']?([^\s"']+)`)

// helmBinary finds out what deploys the releases. It runs a program only if the user has named that, or it is helm.
func (t helmfileReader) helmBinary() deployer.HelmfileSettings {
	named := ""
	_ = t.files.Walk(path.Dir(t.way), func(name string) error { // helmfile has just read the folder
		data, _ := t.files.Read(name)
		if match := namesBinary.FindSubmatch(data); match != nil && (name == t.way || named == "") {
			named = string(match[1])
		}
		return nil
	})
	given := cmp.Or(t.Helmfile.Binary, os.Getenv("HELMFILE_HELM_BINARY"))
	program, _ := exec.LookPath(cmp.Or(given, "helm"))
	program, _ = filepath.EvalSymlinks(program)
	name := filepath.Base(cmp.Or(given, named, program))
	if strings.HasPrefix(name, "refit") {
		return deployer.HelmfileSettings{Refit: true, ServerSide: true}
	}
	version, _ := exec.CommandContext(t.ctx, program, "version", "--short").Output() // with no answer it counts as Helm 4
	return deployer.HelmfileSettings{ServerSide: !strings.HasPrefix(name, "helm3") && !bytes.HasPrefix(version, []byte("v3"))}
}

func (t helmfileReader) addRelease(state *helmfileState, r helmfileRelease, s deployer.HelmfileSettings) error {
	id := model.ReleaseID{Namespace: cmp.Or(state.Namespace, r.Namespace, t.Namespace), Name: r.Name}
	defaults := state.HelmDefaults
	s.Installed = ptr.Deref(r.Installed, true)
	s.CreateNamespace = ptr.Deref(cmp.Or(r.CreateNamespace, defaults.CreateNamespace), true)
	s.TakeOwnership = ptr.Deref(cmp.Or(r.TakeOwnership, defaults.TakeOwnership), false)
	s.SkipCRDs = defaults.SkipCRDs || slices.Contains(defaults.Args, "--skip-crds")
	s.NoHooks = slices.Contains(defaults.Args, "--no-hooks")
	for _, need := range r.Needs {
		parts := append([]string{id.Namespace}, strings.Split(need, "/")...)
		s.Needs = append(s.Needs, model.NewID(model.Release, cmp.Or(parts[len(parts)-2], id.Namespace), parts[len(parts)-1]))
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&deployer.HelmfileRelease{Spec: s})
	if err != nil {
		return err
	}
	obj := &unstructured.Unstructured{Object: fields}
	obj.SetAnnotations(maps.Clone(r.Labels))
	unit := model.NewID(model.Release, id.Namespace, id.Name)
	if t.units[unit] != nil {
		return fmt.Errorf("the helmfile has %s twice, perhaps for two clusters; choose one with --environment or --selector", unit)
	}
	n, err := t.add(model.Object{ID: unit, Body: obj, Path: state.file, Line: state.lineOf(t.files, r.Name)}, nil)
	if err != nil {
		return err
	}
	t.waiting = nil
	n.local = true
	n.Costly = true
	n.release = id
	n.storedAs = id
	text, _ := json.Marshal([]any{r, state.Repositories}) // they were decoded from JSON
	n.digest = []any{strings.ReplaceAll(string(text), t.files.Dir, "")}
	if dir, isLocal := state.localChart(t.files, r.Chart); isLocal {
		digest, _ := survey(t.files, dir, nil, 0)
		n.digest = append(n.digest, digest)
	}
	for _, set := range slices.Concat(r.Set, r.SetString) {
		if set.File != "" {
			digest, _ := survey(t.files, path.Join(path.Dir(state.file), set.File), nil, 0)
			n.digest = append(n.digest, digest)
		}
	}
	var before *deployer.Unit
	if t.proposed {
		before = t.before(n)
	}
	t.setContent(n, func() (*deployer.Content, error) {
		if !s.Installed {
			return &deployer.Content{}, nil
		}
		return t.renderHelmfileRelease(state, r, id, s, before.Have().Revision)
	})
	return nil
}

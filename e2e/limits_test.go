package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

const chartYAML = "apiVersion: v2\nname: c\nversion: 1.0.0\n"

// capped runs refit with no cluster among some files, with at most 1 GiB of
// memory and 20 seconds of CPU. It must leave no file behind.
func capped(t *testing.T, files map[string]string, args string) (code int, stderr string) {
	t.Helper()
	if info, _ := debug.ReadBuildInfo(); runtime.GOOS != "linux" || slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the cap needs Linux, and leaves the race detector no room")
	}
	top := t.TempDir()
	dir := filepath.Join(top, "a", "b")
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("sh", "-c", "ulimit -d 1048576 && ulimit -t 20 && ulimit -c 0 && exec refit "+args)
	var out strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"PATH=" + refitDir, "HOME=" + dir, "GOMAXPROCS=2"}, &out
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if _, ours := files[strings.TrimPrefix(name, dir+"/")]; err != nil || !entry.IsDir() && !ours {
			t.Errorf("refit left %s (%v)", name, err)
		}
		return nil
	})
	return cmd.ProcessState.ExitCode(), out.String()
}

// packed makes a chart archive with a Chart.yaml, and more files given as name and text.
func packed(t *testing.T, files ...string) string {
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for file := range slices.Chunk(append([]string{"c/Chart.yaml", chartYAML}, files...), 2) {
		err := archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		if _, writeErr := archive.Write([]byte(file[1])); err != nil || writeErr != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestInputPastTheLimitsIsRefused(t *testing.T) {
	const (
		object                 = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
		large, aliases, nested = "larger than 100 MiB", "aliases expand to more than 16 MiB", "nested more than 256 levels"
		nodes                  = "more than 3 million keys and values"
	)
	laughs := "l0: &l0 [x]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 9))
	}
	long := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50_000) + "]\n"
	deep := "a: " + strings.Repeat("[", 1_000_000)
	digits, some := "a: "+flowList(15_000_000), "a: "+flowList(2_000_000)
	sixty := strings.Repeat("#", 60<<20)
	half, doll := packed(t, "c/big", sixty), packed(t)
	for range 17 {
		doll = packed(t, "c/charts/c.tgz", doll)
	}
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for chunk, err := []byte(sixty[:1<<20]), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	}))
	defer endless.Close()

	type files = map[string]string
	for name, c := range map[string]struct {
		files      files
		args, want string
	}{
		"endless input":       {nil, "- </dev/zero", "standard input: the input is " + large},
		"endless download":    {nil, endless.URL + "/a.yaml", large},
		"endless values":      {nil, "c -f /dev/zero", large},
		"endless web values":  {nil, "c -f " + endless.URL, large},
		"endless --set-file":  {nil, "c --set-file a=/dev/zero", large},
		"a large folder":      {files{"d/a.yaml": sixty, "d/b.yaml": sixty}, "d", "d/b.yaml: the input is " + large},
		"a large archive":     {files{"c.tgz": packed(t, "c/a", sixty, "c/b", sixty)}, "c.tgz", "b: unpacked, the input is " + large},
		"many empty entries":  {files{"c.tgz": packed(t, slices.Repeat([]string{"c/a", ""}, 210_000)...)}, "c.tgz", large},
		"large sub-charts":    {files{"c.tgz": packed(t, "c/charts/a.tgz", half, "c/charts/b.tgz", half)}, "c.tgz", "charts/b.tgz/big: unpacked"},
		"those in a folder":   {files{"c/charts/a.tgz": half, "c/charts/b.tgz": half}, "c", large},
		"nested archives":     {files{"c.tgz": doll}, "c.tgz", "sub-charts are nested more than 16 deep"},
		"aliases of aliases":  {files{"a.yaml": object + laughs}, "a.yaml", "a.yaml:10: YAML " + aliases},
		"a long alias":        {files{"a.yaml": object + long}, "a.yaml", aliases},
		"in values":           {files{"v.yaml": long}, "c -f v.yaml", "v.yaml:2: YAML " + aliases},
		"in a template":       {files{"c/templates/a.yaml": object + long}, "c", aliases},
		"in crds":             {files{"c/crds/a.yaml": object + long}, "c", aliases},
		"in Chart.yaml":       {files{"c/Chart.yaml": chartYAML + long}, "c", aliases},
		"in a sub-chart":      {files{"c/charts/s/Chart.yaml": chartYAML, "c/charts/s/values.yaml": long}, "c", "charts/s/values.yaml:2: YAML " + aliases},
		"in an archive":       {files{"c.tgz": packed(t, `c\values.yaml`, long)}, "c.tgz", aliases},
		"in a kustomization":  {files{"k/kustomization.yaml": "resources: [a.yaml]", "k/a.yaml": object + laughs}, "k", aliases},
		"many values":         {files{"v.yaml": digits}, "c -f v.yaml", "v.yaml: the input has " + nodes},
		"in two files":        {files{"v.yaml": some, "w.yaml": some}, "c -f v.yaml -f w.yaml", "w.yaml: the input has " + nodes},
		"many documents":      {files{"v.yaml": strings.Repeat("---\n", 10_000_000)}, "c -f v.yaml", nodes},
		"many defaults":       {files{"c/values.yaml": digits}, "c", nodes},
		"many packaged ones":  {files{"c.tgz": packed(t, "c/values.yaml", digits)}, "c.tgz", nodes},
		"a long schema":       {files{"c/values.schema.json": `{"enum": ` + digits[3:] + "}"}, "c", nodes},
		"a long manifest":     {files{"a.yaml": object + digits}, "a.yaml", nodes},
		"a long template":     {files{"c/templates/a.yaml": object + `a: [{{ repeat 15000000 "1," }}]`}, "c", nodes},
		"a long resource":     {files{"k/kustomization.yaml": "resources: [a.yaml]", "k/a.yaml": object + digits}, "k", nodes},
		"a deep manifest":     {files{"a.yaml": object + deep}, "a.yaml", nested},
		"deep JSON":           {files{"a.json": strings.Repeat(`{"a":`, 1_000_000)}, "a.json", nested},
		"deep values":         {files{"v.yaml": deep}, "c -f v.yaml", nested},
		"deep defaults":       {files{"c/values.yaml": deep[:303] + strings.Repeat("]", 300)}, "c", "c/values.yaml: it is " + nested},
		"an entry above":      {files{"c.tgz": packed(t, "c/../../x", "x")}, "c.tgz", "references parent directory"},
		"an entry at the top": {files{"c.tgz": packed(t, "c//x", "x")}, "c.tgz", "absolute paths"},
		"a CRD named so":      {files{"a.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ../../x}"}, "a.yaml", "may not contain '/'"},
	} {
		t.Run(name, func(t *testing.T) {
			all := files{"c/Chart.yaml": chartYAML}
			maps.Copy(all, c.files)
			if code, stderr := capped(t, all, "export crds --out out "+c.args); code != 1 || !strings.Contains(stderr, c.want) || strings.Count(stderr, "\n") != 1 {
				t.Errorf("exit code %d, and no %q alone in\n%.2000s", code, c.want, stderr)
			}
		})
	}
}

func flowList(items int) string { return "[" + strings.Repeat("1,", items-1) + "1]" }

func TestLargeInputFitsInMemory(t *testing.T) {
	list := flowList(1_000_000)
	for args, files := range map[string]map[string]string{
		"c --old c -f v.yaml": {"c/Chart.yaml": chartYAML, "v.yaml": "a: " + list},
		"a.json --old a.json": {"a.json": `{"apiVersion": "a.test/v1", "kind": "A", "metadata": {"name": "a"}, "a": ` + list + "}"},
	} {
		if code, stderr := capped(t, files, "check "+args); code != 0 {
			t.Errorf("%s: exit code %d, and\n%.500s", args, code, stderr)
		}
	}
}

// A template is a program, and can use up all memory.
func TestACrashIsNoPendingChange(t *testing.T) {
	files := map[string]string{"c/Chart.yaml": chartYAML, "c/templates/a.yaml": `{{ repeat 2000000000 "x" }}`}
	if code, stderr := capped(t, files, "check c --old c --detailed-exitcode"); code != -1 || !strings.Contains(stderr, "memory") {
		t.Errorf("exit code %d, and\n%.500s", code, stderr)
	}
}

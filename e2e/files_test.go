package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func write(ts *testscript.TestScript, name, text string) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o600))
}

// chart DIR [name=NAME] [version=VERSION] [crds/]FILE... makes a chart anew,
// with each file in templates/ unless it says otherwise.
func makeChart(ts *testscript.TestScript, _ bool, args []string) {
	dir, fields := args[0], map[string]string{"name": "operator", "version": "1.0.0"}
	ts.Check(os.RemoveAll(ts.MkAbs(dir)))
	for _, arg := range args[1:] {
		if key, value, found := strings.Cut(arg, "="); found {
			fields[key] = value
		} else if strings.HasPrefix(arg, "crds/") || arg == "values.yaml" {
			write(ts, filepath.Join(dir, arg), ts.ReadFile(filepath.Base(arg)))
		} else {
			write(ts, filepath.Join(dir, "templates", arg), ts.ReadFile(arg))
		}
	}
	write(ts, filepath.Join(dir, "Chart.yaml"), fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", fields["name"], fields["version"]))
}

// edit FROM TO [OLD NEW]... copies a file with replacements, in which \n is a line break.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	for pair := range slices.Chunk(args[2:], 2) {
		old, next := strings.ReplaceAll(pair[0], `\n`, "\n"), strings.ReplaceAll(pair[1], `\n`, "\n")
		if !strings.Contains(text, old) {
			ts.Fatalf("%s has no %q", args[0], old)
		}
		text = strings.ReplaceAll(text, old, next)
	}
	write(ts, args[1], text)
}

var kindLine = regexp.MustCompile(`(?m)^kind: "?(\w+)`)

// corpus PROJECT/VERSION FILE [KIND...] joins a corpus folder's manifests into a
// file: those of the kinds, or else all but the webhook configurations, since
// no operator's webhook runs in the sandbox.
func fromCorpus(ts *testscript.TestScript, _ bool, args []string) {
	files, err := filepath.Glob(filepath.Join(ts.Getenv("CORPUS"), args[0], "*.yaml"))
	ts.Check(err)
	var docs []string
	for _, file := range files {
		for doc := range strings.SplitSeq(ts.ReadFile(file), "\n---") {
			kind := kindLine.FindStringSubmatch(doc)
			if kind != nil && (slices.Contains(args[2:], kind[1]) || len(args) == 2 && !strings.HasSuffix(kind[1], "WebhookConfiguration")) {
				docs = append(docs, doc)
			}
		}
	}
	if len(docs) == 0 {
		ts.Fatalf("the corpus has nothing for %v", args)
	}
	write(ts, args[1], strings.Join(docs, "\n---")+"\n")
}

// wrap FILE DIR VERSION [OLD NEW]... makes a chart that renders a manifest as it
// is, but for the replacements, in which @NAME and @NAMESPACE are the release's.
func wrap(ts *testscript.TestScript, _ bool, args []string) {
	makeChart(ts, false, []string{args[1], "version=" + args[2]})
	edit(ts, false, append([]string{args[0], filepath.Join(args[1], "manifest.yaml")}, args[3:]...))
	write(ts, filepath.Join(args[1], "templates", "all.yaml"),
		`{{ .Files.Get "manifest.yaml" | replace "@NAMESPACE" .Release.Namespace | replace "@NAME" .Release.Name }}`)
}

// pad FILE KILOBYTES replaces PADDING in a file with text that does not compress.
func pad(ts *testscript.TestScript, _ bool, args []string) {
	var padding strings.Builder
	for padding.Len() < number(ts, args[1])<<10 {
		padding.WriteString(rand.Text())
	}
	write(ts, args[0], strings.ReplaceAll(ts.ReadFile(args[0]), "PADDING", padding.String()))
}

// many COUNT FILE creates copies of an object, with a number for the N in name-N.
func many(ts *testscript.TestScript, _ bool, args []string) {
	var group errgroup.Group
	group.SetLimit(8)
	text := ts.ReadFile(args[1])
	for i := range number(ts, args[0]) {
		obj := &unstructured.Unstructured{}
		ts.Check(yaml.Unmarshal([]byte(strings.ReplaceAll(text, "-N\n", fmt.Sprintf("-%d\n", i))), obj))
		group.Go(func() error {
			_, err := worldOf(ts).widgets(obj.GroupVersionKind().Version).Apply(context.Background(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "maker"})
			return err
		})
	}
	ts.Check(group.Wait())
}

// unpack GLOB DIR unpacks the one backup that matches, which only its owner may read.
func unpack(ts *testscript.TestScript, _ bool, args []string) {
	matches, err := filepath.Glob(ts.MkAbs(args[0]))
	if err != nil || len(matches) != 1 {
		ts.Fatalf("want one archive, got %v (%v)", matches, err)
	}
	file, err := os.Open(matches[0])
	ts.Check(err)
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Mode().Perm() != 0o600 {
		ts.Fatalf("the archive's mode is not 0600: %v (%v)", info, err)
	}
	untar(ts, file, args[1])
}

// savedArchives returns the backups that a namespace keeps, by name, joined as the manual says.
func savedArchives(ts *testscript.TestScript, namespace string) map[string][]byte {
	secrets, err := worldOf(ts).client.CoreV1().Secrets(namespace).List(context.Background(), metav1.ListOptions{FieldSelector: "type=refit-k8s.github.io/backup"})
	ts.Check(err)
	archives := map[string][]byte{}
	for _, secret := range secrets.Items { // in the order of their names, and none has ten parts
		name := strings.TrimSuffix(secret.Name, filepath.Ext(secret.Name))
		archives[name] = append(archives[name], secret.Data["part"]...)
	}
	return archives
}

// saved COUNT DIR [NAMESPACE] wants so many backups in the namespace, and unpacks them into an empty folder.
func saved(ts *testscript.TestScript, _ bool, args []string) {
	archives := savedArchives(ts, append(args, worldOf(ts).ns)[2])
	if len(archives) != number(ts, args[0]) {
		ts.Fatalf("the namespace has the backups %v", slices.Sorted(maps.Keys(archives)))
	}
	ts.Check(os.RemoveAll(ts.MkAbs(args[1])))
	for _, name := range slices.Sorted(maps.Keys(archives)) {
		untar(ts, bytes.NewReader(archives[name]), args[1])
	}
}

func untar(ts *testscript.TestScript, from io.Reader, dir string) {
	zipped, err := gzip.NewReader(from)
	ts.Check(err)
	for archive := tar.NewReader(zipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		ts.Check(err)
		data, err := io.ReadAll(archive)
		ts.Check(err)
		write(ts, filepath.Join(dir, header.Name), string(data))
	}
}

// dump FILE OBJECT... writes objects without what differs between two equal installs.
func dump(ts *testscript.TestScript, _ bool, args []string) {
	var list unstructured.UnstructuredList
	ts.Check(list.UnmarshalJSON([]byte(query(ts, append([]string{"get", "-o", "json"}, args[1:]...)...))))
	var docs []string
	for _, obj := range list.Items {
		if obj.Object["type"] != "refit-k8s.github.io/backup" {
			docs = append(docs, essence(&obj))
		}
	}
	if slices.Sort(docs); len(docs) == 0 {
		ts.Fatalf("there is nothing to dump")
	}
	write(ts, args[0], strings.Join(docs, "---\n"))
}

var uid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func essence(obj *unstructured.Unstructured) string {
	for _, path := range []string{
		"status", "metadata uid", "metadata resourceVersion", "metadata creationTimestamp", "metadata generation", "metadata managedFields",
		"metadata annotations deployment.kubernetes.io/revision", "spec clusterIP", "spec clusterIPs",
	} {
		unstructured.RemoveNestedField(obj.Object, strings.Fields(path)...)
	}
	if kind, _ := obj.Object["type"].(string); kind == "helm.sh/release.v1" {
		obj.Object = map[string]any{"record": obj.GetName(), "namespace": obj.GetNamespace(), "status": obj.GetLabels()["status"]}
	}
	text, _ := yaml.Marshal(obj.Object) // it came from JSON
	return uid.ReplaceAllString(string(text), "UID")
}

package differential_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// chart is one version of a generated chart.
type chart struct {
	Version  int
	Configs  []config
	Login    *login
	Service  *service
	Workload *workload
	Hooks    []hook
	// Lookup adds a ConfigMap of what templates find in the cluster.
	Lookup bool
	// Alias is the name under which the sub-chart is used, and SubOff its condition.
	Alias  string
	SubOff bool
	// Fault, unless it is empty, makes an install or an upgrade fail.
	Fault fault
}

type config struct {
	Name   string
	Data   map[string]string
	Labels map[string]string
	Keep   bool
	InSub  bool
}

// login is a Secret whose password outlasts upgrades through lookup.
type login struct{ StringData map[string]string }

type service struct {
	Name  string
	Ports []int
}

type workload struct {
	Name     string
	Replicas *int
	Image    string
	Env      []corev1.EnvVar
	Probe    string // httpGet, exec or none
	// Paused spares the control plane the pods, which are not compared.
	Paused bool
}

type hook struct {
	Kind, Name string
	Events     []string
	Weight     int
	Policy     string
	// Does is what a Job's or a Pod's program does.
	Does  []edit
	InSub bool
}

type fields = map[string]any

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (c chart) clone() chart {
	var out chart
	if err := json.Unmarshal([]byte(encode(c)), &out); err != nil {
		panic(err)
	}
	return out
}

func document(apiVersion, kind string, metadata, rest fields) string {
	all := fields{"apiVersion": apiVersion, "kind": kind, "metadata": metadata}
	maps.Copy(all, rest)
	return encode(all) + "\n"
}

// files returns the chart's files by their paths.
func (c chart) files() map[string]string {
	files := map[string]string{
		"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: op, version: %d.0.0, dependencies: [{name: sub, version: 1.0.0, alias: %s, condition: %[2]s.enabled}]}\n",
			c.Version, c.Alias),
		"values.yaml":            fmt.Sprintf("{global: {tier: base}, %s: {enabled: %t}}\n", c.Alias, !c.SubOff),
		"templates/NOTES.txt":    "Revision {{ .Release.Revision }} of {{ .Release.Name }}, an install: {{ .Release.IsInstall }}\n",
		"charts/sub/Chart.yaml":  "{apiVersion: v2, name: sub, version: 1.0.0}\n",
		"charts/sub/values.yaml": "{word: own}\n",
		"charts/sub/templates/own.yaml": document("v1", "ConfigMap", fields{"name": "{{ .Chart.Name }}"},
			fields{"data": fields{"word": "{{ .Values.word }}", "tier": "{{ .Values.global.tier }}"}}),
	}
	add := func(inSub bool, name, text string) {
		files[path.Join(map[bool]string{true: "charts/sub"}[inSub], "templates", name+".yaml")] = text
	}
	for _, cm := range c.Configs {
		add(cm.InSub, cm.Name, cm.template())
	}
	for i, h := range c.Hooks {
		add(h.InSub, fmt.Sprint("hook-", i), h.template())
	}
	if c.Login != nil {
		add(false, "login", fmt.Sprintf(loginTemplate, encode(c.Login.StringData)))
	}
	if c.Service != nil {
		add(false, "service", c.Service.template())
	}
	if c.Workload != nil {
		add(false, "workload", c.Workload.template())
	}
	if c.Lookup {
		add(false, "seen", seenTemplate)
	}
	if c.Fault != "" {
		add(false, "fault", c.Fault.template(c.Version))
	}
	return files
}

const loginTemplate = `{{- $old := lookup "v1" "Secret" .Release.Namespace "login" -}}
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ print "born-in-" .Chart.Version | b64enc }}{{ end }} }
stringData: %s
`

const seenTemplate = `apiVersion: v1
kind: ConfigMap
metadata: {name: seen}
data:
  one: "{{ dig "data" "k1" "none" (lookup "v1" "ConfigMap" .Release.Namespace "a") }}"
  all: "{{ range (lookup "v1" "Service" .Release.Namespace "").items }}{{ .metadata.name }} {{ end }}"
  cluster: "{{ (lookup "v1" "Namespace" "any" .Release.Namespace).status.phase }}"
  unknown: "{{ lookup "v1" "Nothing" .Release.Namespace "a" }}"
`

func (c config) template() string {
	metadata := fields{"name": c.Name}
	if len(c.Labels) > 0 {
		metadata["labels"] = c.Labels
	}
	if c.Keep {
		metadata["annotations"] = fields{"helm.sh/resource-policy": "keep"}
	}
	return document("v1", "ConfigMap", metadata, fields{"data": c.Data})
}

func (s service) template() string {
	var ports []fields
	for _, port := range s.Ports {
		ports = append(ports, fields{"name": fmt.Sprint("p", port), "port": port})
	}
	return document("v1", "Service", fields{"name": s.Name}, fields{"spec": fields{"ports": ports}})
}

func (w workload) template() string {
	container := fields{"name": "main", "image": w.Image}
	if len(w.Env) > 0 {
		container["env"] = w.Env
	}
	switch w.Probe {
	case "httpGet":
		container["readinessProbe"] = fields{"httpGet": fields{"port": 80}}
	case "exec":
		container["readinessProbe"] = fields{"exec": fields{"command": []string{"true"}}}
	}
	labels := fields{"app": w.Name}
	spec := fields{
		"selector": fields{"matchLabels": labels},
		"template": fields{"metadata": fields{"labels": labels}, "spec": fields{"containers": []fields{container}}},
	}
	if w.Replicas != nil {
		spec["replicas"] = *w.Replicas
	}
	if w.Paused {
		spec["paused"] = true
	}
	return document("apps/v1", "Deployment", fields{"name": w.Name}, fields{"spec": spec})
}

func (h hook) template() string {
	annotations := fields{"helm.sh/hook": strings.Join(h.Events, ","), "helm.sh/hook-weight": fmt.Sprint(h.Weight)}
	if h.Policy != "" {
		annotations["helm.sh/hook-delete-policy"] = h.Policy
	}
	metadata := fields{"name": h.Name, "annotations": annotations}
	content := fields{"from": "{{ .Chart.Version }}", "install": "{{ .Release.IsInstall }}"}
	pod := fields{"restartPolicy": "Never", "containers": []fields{{
		"name": "main", "image": hookImage, "command": []string{h.Name}, "args": h.Does,
	}}}
	switch h.Kind {
	case "Pod":
		return document("v1", "Pod", metadata, fields{"spec": pod})
	case "Job":
		return document("batch/v1", "Job", metadata, fields{"spec": fields{"backoffLimit": 0, "template": fields{"spec": pod}}})
	case "Secret":
		return document("v1", "Secret", metadata, fields{"stringData": content})
	case "List":
		var items []json.RawMessage
		for _, suffix := range []string{"-1", "-2"} {
			items = append(items, []byte(document("v1", "ConfigMap", fields{"name": h.Name + suffix}, fields{"data": content})))
		}
		return document("v1", "List", metadata, fields{"items": items})
	}
	return document("v1", "ConfigMap", metadata, fields{"data": content})
}

// changesFrom lists the files that differ from another version's.
func (c chart) changesFrom(old map[string]string) []string {
	var lines []string
	files := c.files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name] != old[name] {
			lines = append(lines, name+": "+strings.ReplaceAll(strings.TrimSpace(files[name]), "\n", `\n`))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if _, stays := files[name]; !stays {
			lines = append(lines, name+" is gone")
		}
	}
	return lines
}

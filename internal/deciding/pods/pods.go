// Package pods follows the references of a workload's pods.
package pods

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

func containers(spec map[string]any) []map[string]any {
	return slices.Concat(model.Maps(spec, "initContainers"), model.Maps(spec, "containers"))
}

// Needs returns the Secrets, ConfigMaps and the ServiceAccount without which an object's pods do not start.
func Needs(o model.Object) (ids []model.ObjectID) {
	add := func(kind schema.GroupKind, reference map[string]any, key string) {
		if name := model.Text(reference, key); name != "" && reference["optional"] != true {
			ids = append(ids, model.NewID(kind, o.ID.Namespace, name))
		}
	}
	spec := model.PodSpec(o.Body)
	add(model.ServiceAccount, spec, "serviceAccountName")
	if model.Text(spec, "serviceAccountName") == "" {
		add(model.ServiceAccount, spec, "serviceAccount")
	}
	for _, secret := range model.Maps(spec, "imagePullSecrets") {
		add(model.Secret, secret, "name")
	}
	for _, volume := range model.Maps(spec, "volumes") {
		add(model.Secret, model.Table(volume, "secret"), "secretName")
		add(model.ConfigMap, model.Table(volume, "configMap"), "name")
		for _, source := range model.Maps(volume, "projected", "sources") {
			add(model.Secret, model.Table(source, "secret"), "name")
			add(model.ConfigMap, model.Table(source, "configMap"), "name")
		}
	}
	for _, container := range containers(spec) {
		for _, from := range model.Maps(container, "envFrom") {
			add(model.Secret, model.Table(from, "secretRef"), "name")
			add(model.ConfigMap, model.Table(from, "configMapRef"), "name")
		}
		for _, variable := range model.Maps(container, "env") {
			add(model.Secret, model.Table(variable, "valueFrom", "secretKeyRef"), "name")
			add(model.ConfigMap, model.Table(variable, "valueFrom", "configMapKeyRef"), "name")
		}
	}
	return ids
}

// Needed returns, for each object that some objects' pods need, one that needs it. It leaves out the
// Secrets that an operator makes from another of the objects.
func Needed(objects []model.Object) map[model.ObjectID]model.ObjectID {
	needed := map[model.ObjectID]model.ObjectID{}
	for _, o := range slices.Backward(objects) {
		for _, id := range Needs(o) {
			needed[id] = o.ID
		}
	}
	for _, o := range objects {
		for _, id := range MadeFrom(o) {
			delete(needed, id)
		}
	}
	return needed
}

// MadeFrom returns the Secrets that an operator may make from a custom resource, such as an ExternalSecret, a SealedSecret or a Certificate.
func MadeFrom(o model.Object) []model.ObjectID {
	if !model.Custom(o.ID) {
		return nil
	}
	names := []string{model.Text(o.Body.Object, "spec", "target", "name"), model.Text(o.Body.Object, "spec", "secretName")}
	if secretKinds.MatchString(o.ID.Kind) {
		names = append(names, o.ID.Name)
	}
	return model.Map(names, func(name string) model.ObjectID { return model.NewID(model.Secret, o.ID.Namespace, name) })
}

var secretKinds = regexp.MustCompile(`Secret|Password`)

// Volume is one that is meant to hold data.
type Volume struct {
	// Claim is zero for one that ends with its pod.
	Claim model.ObjectID
	// Places are its name and the paths at which it is mounted.
	Places []string
	// Templated says that a StatefulSet creates the Claim.
	Templated bool
}

// Volumes returns those of a workload's first pod.
func Volumes(o model.Object) (all []Volume) {
	spec := model.PodSpec(o.Body)
	places := func(name string) []string {
		places := []string{name}
		for _, container := range containers(spec) {
			for _, mount := range model.Maps(container, "volumeMounts") {
				if mount["name"] == name {
					places = append(places, model.Text(mount, "mountPath"))
				}
			}
		}
		return places
	}
	templates := model.Maps(o.Body.Object, "spec", "volumeClaimTemplates")
	for i, claim := range statefulset.Claims(o.ID, o.Body, statefulset.Ordinals(o.Body).Start) {
		all = append(all, Volume{claim, places(model.Text(templates[i], "metadata", "name")), true})
	}
	for _, volume := range model.Maps(spec, "volumes") {
		_, empty := volume["emptyDir"]
		if name := model.Text(volume, "persistentVolumeClaim", "claimName"); name != "" {
			all = append(all, Volume{Claim: model.NewID(model.PVC, o.ID.Namespace, name), Places: places(model.Text(volume, "name"))})
		} else if empty || volume["ephemeral"] != nil {
			all = append(all, Volume{Places: places(model.Text(volume, "name"))})
		}
	}
	return all
}

// Replaces reports whether a volume has the name or a path of another.
func (v Volume) Replaces(other Volume) bool {
	return slices.ContainsFunc(v.Places, func(place string) bool { return slices.Contains(other.Places, place) })
}

// Claims returns the PVCs that a workload's first pod mounts.
func Claims(o model.Object) (pvcs []model.ObjectID) {
	for _, volume := range Volumes(o) {
		if volume.Claim.Name != "" {
			pvcs = append(pvcs, volume.Claim)
		}
	}
	return pvcs
}

// Program is the image of a workload's first container, without its tag.
func Program(workload *unstructured.Unstructured) string {
	first := model.Maps(model.PodSpec(workload), "containers")
	if len(first) == 0 {
		return ""
	}
	return model.ImageRepository(model.Text(first[0], "image"))
}

package dryrun

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var data = field.NewPath("data")

var configMaps = kind[*corev1.ConfigMap]{
	Validate: func(v *verdict, c *corev1.ConfigMap) {
		size := sizeOf(v, data, c.Data) + sizeOf(v, field.NewPath("binaryData"), c.BinaryData)
		if size > corev1.MaxSecretSize {
			v.add(field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
		}
	},
	Update: func(v *verdict, next, old *corev1.ConfigMap) {
		if ptr.Deref(old.Immutable, false) {
			v.frozen("immutable", next.Immutable, old.Immutable)
			v.frozen("data", next.Data, old.Data)
			v.frozen("binaryData", next.BinaryData, old.BinaryData)
		}
	},
}

// neededKeys are those that a Secret of a type must have.
var neededKeys = map[corev1.SecretType][]string{
	corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
	corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
	corev1.SecretTypeDockercfg:        {corev1.DockerConfigKey},
	corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
}

var secrets = kind[*corev1.Secret]{
	Validate: func(v *verdict, s *corev1.Secret) {
		if sizeOf(v, data, s.Data) > corev1.MaxSecretSize {
			v.add(field.TooLong(data, "", corev1.MaxSecretSize))
		}
		for _, key := range neededKeys[s.Type] {
			value, found := s.Data[key]
			if v.require(found, data.Key(key)) && (key == corev1.DockerConfigKey || key == corev1.DockerConfigJsonKey) {
				v.refuse(json.Unmarshal(value, &map[string]any{}) != nil, data.Key(key), "must be a JSON object")
			}
		}
		v.require(s.Type != corev1.SecretTypeServiceAccountToken || s.Annotations[corev1.ServiceAccountNameKey] != "",
			field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey))
	},
	Update: func(v *verdict, next, old *corev1.Secret) {
		v.immutable(field.NewPath("type"), next.Type, old.Type)
		if ptr.Deref(old.Immutable, false) {
			v.frozen("immutable", next.Immutable, old.Immutable)
			v.frozen("data", next.Data, old.Data)
		}
	},
}

// sizeOf also checks the keys.
func sizeOf[T string | []byte](v *verdict, at *field.Path, values map[string]T) (size int) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		v.check(at.Key(key), key, utilvalidation.IsConfigMapKey(key))
		size += len(values[key])
	}
	return size
}

func (v *verdict) frozen(name string, next, old any) {
	v.forbid(!same(next, old), field.NewPath(name), "field is immutable when `immutable` is set")
}

var namespaces = kind[*corev1.Namespace]{
	Name: always(validation.ValidateNamespaceName),
	Keep: func(_ verdict, next, old *corev1.Namespace) { next.Spec.Finalizers = old.Spec.Finalizers },
}

var serviceAccounts = kind[*corev1.ServiceAccount]{}

func dataDefaults(node any) {
	switch n := node.(type) {
	case *corev1.Secret:
		fill(&n.Type, corev1.SecretTypeOpaque)
		if n.Data == nil {
			n.Data = map[string][]byte{}
		}
		for key, value := range n.StringData {
			n.Data[key] = []byte(value)
		}
		n.StringData = nil
	case *corev1.Namespace:
		if n.Labels == nil {
			n.Labels = map[string]string{}
		}
		n.Labels[corev1.LabelMetadataName] = n.Name
	}
}

{{- if .Values.installCRDs }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.{{ .Values.group }}
  creationTimestamp: null
  labels:
    app.kubernetes.io/name: widgets
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
    helm.sh/chart: widgets-{{ .Chart.Version }}
spec:
  group: {{ .Values.group }}
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  preserveUnknownFields: false
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              message:
                type: string
                description: {{ `'Takes {{ .Name }}, {{{ and ${HOME}.'` }}
              match:
                type: string
                enum: ["!=", =, "=~", "on"]
status: {}
{{- end }}

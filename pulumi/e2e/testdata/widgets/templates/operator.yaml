{{- with .Values.refuse }}{{ fail (printf "refusing %s, or %s" . (b64enc .)) }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}, generation: {{ .Values.selector }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}, generation: {{ .Values.selector }}}
    spec:
      containers:
        - name: operator
          image: {{ .Values.image }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | default "none" | quote }}

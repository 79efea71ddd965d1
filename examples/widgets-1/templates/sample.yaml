{{- if .Values.sample }}
apiVersion: example.com/v1
kind: Widget
metadata:
  name: sample
spec:
  colour: green
{{- end }}

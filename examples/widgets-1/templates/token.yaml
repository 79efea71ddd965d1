{{- with .Values.token }}
apiVersion: v1
kind: Secret
metadata:
  name: widget-token
stringData:
  token: {{ quote . }}
{{- end }}

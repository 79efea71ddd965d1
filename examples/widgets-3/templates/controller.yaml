apiVersion: apps/v1
kind: Deployment
metadata:
  name: widget-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: widgets
  template:
    metadata:
      labels:
        app.kubernetes.io/name: widgets
    spec:
      containers:
        - name: controller
          image: {{ .Values.image }}:{{ .Chart.AppVersion }}

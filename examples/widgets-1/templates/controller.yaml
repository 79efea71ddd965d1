apiVersion: apps/v1
kind: Deployment
metadata:
  name: widget-controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app: widgets
  template:
    metadata:
      labels:
        app: widgets
    spec:
      containers:
        - name: controller
          image: {{ .Values.image }}:{{ .Chart.AppVersion }}

# Let's Encrypt's test server. The sandbox has no DNS, so its address is fixed.
apiVersion: v1
kind: Service
metadata: {name: pebble, namespace: default}
spec:
  clusterIP: 127.77.0.20
  selector: {app: pebble}
  ports: [{port: 443, targetPort: 14000}]
---
apiVersion: v1
kind: Pod
metadata: {name: pebble, namespace: default, labels: {app: pebble}}
spec:
  containers: [{name: pebble, image: pebble, ports: [{containerPort: 14000}]}]

apiVersion: example.com/v1
kind: Widget
metadata:
  name: banner
spec:
  colour: red
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: footer
spec:
  colour: blue

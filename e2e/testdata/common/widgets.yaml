apiVersion: $NS.test/v1
kind: Widget
metadata:
  name: banner
spec: {size: 3, colour: red}
---
apiVersion: $NS.test/v1
kind: Widget
metadata:
  name: footer
spec: {size: 12}

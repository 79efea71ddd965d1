image: example.com/widget-controller
crds:
  enabled: true
  keep: true

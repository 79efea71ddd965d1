apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: $NS}
spec:
  interval: 10m
  path: ./apps
  prune: true
  targetNamespace: $NS
  sourceRef: {kind: GitRepository, name: flux-system}

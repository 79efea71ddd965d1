apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: widgets, namespace: flux-system}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./widgets-1
      sourceRef: {kind: GitRepository, name: flux-system}
  values:
    crds: {keep: false}

apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: op, namespace: $NS}
spec:
  interval: 10m
  chart:
    spec:
      chart: operator
      version: 1.0.0
      sourceRef: {kind: HelmRepository, name: charts}

apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: apps
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: $NS}
  source: {repoURL: "https://git.example.com/platform", targetRevision: HEAD, path: apps}
  syncPolicy:
    automated: {prune: true}

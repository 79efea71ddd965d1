apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: widgets, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    path: widgets-1
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy:
    automated: {prune: true}

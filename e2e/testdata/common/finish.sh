# Lets a hook's Job of the image never-ends succeed.
kubectl set image "$(kubectl get pods -l "job-name=${1:-hook}" --field-selector status.phase=Running -o name)" main=task:1

# sh as-flux.sh RELEASE NAMESPACE CHART [FLAG...] leaves what a HelmRelease in that namespace would,
# with the present one as its target: Flux's labels on every object, and the record beside the HelmRelease.
set -e
release=$1 home=$2 chart=$3
shift 3
mkdir labelled
cat >labelled/kustomization.yaml <<END
resources: [all.yaml]
labels: [{pairs: {helm.toolkit.fluxcd.io/name: $release, helm.toolkit.fluxcd.io/namespace: $home}}]
END
helm3 install "$release" "$chart" "$@" --post-renderer sh --post-renderer-args -c --post-renderer-args 'cat >labelled/all.yaml && kustomize build labelled'
kubectl create namespace "$home"
record=sh.helm.release.v1.$release.v1
kubectl get secret "$record" -o yaml | grep -v '^  namespace:' | kubectl create -n "$home" -f -
kubectl delete secret "$record"

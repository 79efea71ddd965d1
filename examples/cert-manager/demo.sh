#!/usr/bin/env bash
# Takes the real cert-manager through its life. Run it with `make demo-cert-manager`:
# it changes whatever cluster KUBECONFIG names.
set -euo pipefail
cd "$(dirname "$0")"
source ../story.sh demo-cert-manager

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp ./*.yaml ../../bin/cert-manager/{chart.tgz,cert-manager.crds.yaml} "$work"
cd "$work"
export XDG_STATE_HOME=$work

# briefly runs refit, and leaves out its progress, the list of objects and the chart's notes.
briefly() {
	printf '\n$ %s\n' "$*"
	if ! "$@" >report 2>progress; then
		cat report progress
		return 1
	fi
	sed -E '/^NOTES:/,$d; /^(\+ create|~ update|~ adopt|- delete|! hook) /{/copied/!d;}' report | cat -s
}

# keys prints the ACME account, and a digest of each key with its certificate.
keys() {
	kubectl wait --for=condition=Ready --timeout 3m clusterissuer/ca clusterissuer/acme >/dev/null
	kubectl wait --for=condition=Ready --timeout 3m certificates --all -A >/dev/null
	for secret in "$1/root-ca" "$1/acme-account" shop/shop-tls; do
		digest=$(kubectl get secret -n "${secret%/*}" "${secret#*/}" -o 'jsonpath={.data}' | sha256sum)
		printf '%-14s %.12s\n' "${secret#*/}" "$digest"
	done
	kubectl get clusterissuer acme -o 'jsonpath=ACME account   {.status.acme.uri}{"\n"}'
}

# same_keys first has a new Certificate issued, since a controller that is not yet at work changes no key either.
same_keys() {
	kubectl create -f - >/dev/null <<-EOF
		apiVersion: cert-manager.io/v1
		kind: Certificate
		metadata: {name: new-$SECONDS, namespace: shop}
		spec: {commonName: new, secretName: new-$SECONDS, issuerRef: {kind: ClusterIssuer, name: ca}}
	EOF
	now=$(keys "$1")
	if [[ $now != "$before" ]]; then
		printf 'The keys have changed:\n%s\n' "$now" >&2
		exit 1
	fi
	printf '\ncert-manager issues new certificates, and the old keys are the same.\n'
}

say "This is cert-manager's own chart and code, without containers. Somebody has applied its CRDs with kubectl."
quietly kubectl apply --server-side -f cert-manager.crds.yaml

say "Helm refuses them. refit adopts them."
fails run helm install cert-manager chart.tgz -n cert-manager --create-namespace -f values.yaml
briefly refit apply cert-manager chart.tgz -n cert-manager --create-namespace -f values.yaml

say "We make a private CA, a certificate for a shop, and an account at a local ACME server."
run kubectl apply -f pebble.yaml -f certificates.yaml
before=$(keys cert-manager)
printf '\n%s\n' "$before"

say "An upgrade names an image that never starts. refit undoes it."
fails briefly refit apply cert-manager chart.tgz -n cert-manager -f values.yaml --set webhook.image.tag=never-starts --timeout 10s | grep -v '^Applying\|^waiting'
same_keys cert-manager

say "cert-manager gets another name and namespace. The CA and the ACME account go with it."
briefly refit apply certs chart.tgz -n security --create-namespace --from cert-manager/cert-manager
same_keys security

say "A purge deletes the CRDs and every Certificate, after a backup. We lose the keys too."
briefly refit uninstall certs -n security --purge --yes --backup all.tar.gz
run kubectl delete secret -n security root-ca acme-account
run kubectl delete secret -n shop shop-tls

say "A restore and an install bring everything back."
briefly refit restore all.tar.gz
briefly refit apply certs chart.tgz -n security -f values.yaml
same_keys security
printf '\n%s\n' "$now"

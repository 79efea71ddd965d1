#!/usr/bin/env bash
# Shows plain Helm failing and refit succeeding. Run it with `make demo`: it
# changes whatever cluster KUBECONFIG names.
set -euo pipefail
cd "$(dirname "$0")"

if ! kubectl get node node-1 node-2 >/dev/null 2>&1 || [[ $(kubectl config view --minify -o 'jsonpath={..server}') != https://127.0.0.1:* ]]; then
	echo "This is not the sandbox. Run: make demo" >&2
	exit 1
fi

say() { printf '\n\n# %s\n' "$*"; }
run() {
	printf '\n$ %s\n' "$*"
	"$@" 2>&1
}
quietly() { run "$@" | sed -n 1,2p; }
fails() {
	if run "$@"; then
		echo "That was meant to fail." >&2
		exit 1
	fi
}
widgets() { kubectl get widgets -o custom-columns=NAME:.metadata.name,COLOUR:.spec.colour,UID:.metadata.uid; }

say "An operator is installed with Helm, used, and uninstalled. Its CRD is kept."
quietly helm install old ./widgets-1
quietly kubectl wait --for=condition=Established crd/widgets.example.com
run kubectl apply -f objects.yaml
before=$(widgets)
run helm uninstall old

say "Helm refuses a release of another name. Deleting the CRD would delete every Widget."
fails helm install widgets ./widgets-1

say "refit adopts the CRD in place."
run refit apply widgets ./widgets-1

say "Version 2 changes the Deployment's selector. Helm fails halfway through."
fails helm upgrade widgets ./widgets-2

say "refit replaces the Deployment while its pods keep running."
run refit apply widgets ./widgets-2

say "Uninstalling keeps the CRD and its objects."
run refit uninstall widgets

[[ $(widgets) == "$before" ]]
say "The Widgets are still there, with the same UIDs."
widgets

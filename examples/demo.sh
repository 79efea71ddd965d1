#!/usr/bin/env bash
# Shows plain Helm failing and refit succeeding. Run it with `make demo`: it
# changes whatever cluster KUBECONFIG names.
set -euo pipefail
cd "$(dirname "$0")"
source ./story.sh demo

widgets() { kubectl get widgets -o custom-columns=NAME:.metadata.name,COLOUR:.spec.colour,UID:.metadata.uid; }

say "An operator is installed with Helm, used, and uninstalled. Its CRD is kept."
quietly helm install old ./widgets-1
quietly kubectl wait --for=condition=Established crd/widgets.example.com
run kubectl apply -f objects.yaml
before=$(widgets)
run helm uninstall old

say "Helm refuses a release of another name. Deleting the CRD would delete every Widget."
fails run helm install widgets ./widgets-1

say "refit adopts the CRD in place."
run refit apply widgets ./widgets-1

say "Version 2 changes the Deployment's selector. Helm fails halfway through."
fails run helm upgrade widgets ./widgets-2

say "refit replaces the Deployment while its pods keep running."
run refit apply widgets ./widgets-2

say "Uninstalling keeps the CRD and its objects."
run refit uninstall widgets

[[ $(widgets) == "$before" ]]
say "The Widgets are still there, with the same UIDs."
widgets

# The legacy format, which both Helm 3 and Helm 4 read.
name: refit
version: 0.0.0
usage: install, upgrade, move and remove operators safely
description: |-
  refit installs, upgrades, moves and removes Kubernetes operators without CRD
  conflicts, half-applied releases or lost objects.
command: $HELM_PLUGIN_DIR/bin/refit
hooks:
  install: sh "$HELM_PLUGIN_DIR/plugin/build.sh"
  update: sh "$HELM_PLUGIN_DIR/plugin/build.sh"

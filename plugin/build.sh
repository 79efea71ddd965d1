#!/bin/sh
# Helm runs this when it installs or updates the plugin from a checkout.
set -eu

if ! command -v go >/dev/null; then
	echo "Building refit needs Go. Install Go, or install the plugin from an unpacked release archive." >&2
	exit 1
fi
echo "Building refit; the first time, this takes some minutes." >&2
cd -P "$HELM_PLUGIN_DIR"
go build -o bin/ ./cmd/refit

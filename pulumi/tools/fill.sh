#!/usr/bin/env bash
# Usage: fill.sh STORE BIN
#
# Puts the Pulumi CLI and its YAML language host into BIN. They take minutes to
# build, so STORE keeps each with a checksum of the module that it came from.
# File times would not do: every checkout has new ones.
set -euo pipefail

(($# == 2)) || {
	echo "usage: fill.sh STORE BIN" >&2
	exit 1
}
mkdir -p "$1" "$2"
store=$(cd "$1" && pwd)
bin=$(cd "$2" && pwd)
cd "$(dirname "$0")"

# provide MODULE PACKAGE VERSIONED_MODULE VERSION_VARIABLE
provide() {
	local program=${2##*/} sum version
	sum=$(cat "$1/go.mod" "$1/go.sum" | cksum)
	if [[ ! -x $store/$program || ! -f $store/$program.sum || $(<"$store/$program.sum") != "$sum" ]]; then
		echo "Building $program from source; this can take minutes" >&2
		version=$(go -C "$1" list -m -f '{{.Version}}' "$3")
		go -C "$1" build -ldflags "-s -w -X $4=$version" -o "$store/$program.$$" "$2"
		mv "$store/$program.$$" "$store/$program"
		echo "$sum" >"$store/$program.sum"
	fi
	# A copy, since Pulumi looks for plugins beside the file that a link leads to.
	if ! cmp -s "$store/$program" "$bin/$program"; then
		cp "$store/$program" "$bin/$program.$$"
		mv "$bin/$program.$$" "$bin/$program"
	fi
}

pulumi=github.com/pulumi/pulumi
provide cli $pulumi/pkg/v3/cmd/pulumi $pulumi/pkg/v3 $pulumi/sdk/v3/go/common/version.Version
provide yaml $pulumi-yaml/cmd/pulumi-language-yaml $pulumi-yaml $pulumi-yaml/pkg/version.Version

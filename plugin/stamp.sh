#!/bin/sh
# Usage: stamp.sh VERSION
#
# Writes bin/plugin.yaml for a release's archives. They hold the program, so it
# has no hooks, and installing it needs neither Go nor a shell.
set -eu

mkdir -p bin
sed -e "s/^version: .*/version: $1/" -e '/^hooks:/,$d' plugin.yaml >bin/plugin.yaml

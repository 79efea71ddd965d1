#!/usr/bin/env bash
# Starts a Helm upgrade that cannot finish and kills it, as a CI runner's timeout does. It takes the arguments of `helm upgrade`.
set -euo pipefail
source "$(dirname "$0")/story.sh" sandbox

helm upgrade "$@" --set image=example.com/never-starts --wait &
until kubectl get deployments -o wide | grep never-starts >/dev/null; do
	kill -0 $! # ends this script if Helm has failed
	sleep 0.2
done
disown
kill -9 $!

# shellcheck shell=bash
# What the demos share. The argument is the make target that starts the demo in the sandbox.

if ! kubectl get node node-1 node-2 >/dev/null 2>&1 || [[ $(kubectl config view --minify -o 'jsonpath={..server}') != https://127.0.0.1:* ]]; then
	echo "This is not the sandbox. Run: make $1" >&2
	exit 1
fi

say() { printf '\n\n# %s\n' "$*"; }
run() {
	printf '\n$ %s\n' "$*"
	"$@" 2>&1
}
quietly() { run "$@" | sed -n 1,2p; }
fails() {
	if "$@"; then
		echo "That was meant to fail." >&2
		exit 1
	fi
}

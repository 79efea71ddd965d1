#!/usr/bin/env bash
# Usage: fill.sh DIR PROGRAM...
#
# Puts each missing PROGRAM into DIR/bin. A program appears there by a rename,
# whole or not at all, so an interrupted fill is finished by the next one.
#
#   FROM        conda or source; by default conda where micromamba is on PATH
#   KUBERNETES  the conda-forge version of the control plane and kubectl
set -euo pipefail

kubernetes=${KUBERNETES:-1.34.3}
golangci=2.12.2
kustomize=5.8.1
age=1.3.1
module=$(cd "$(dirname "$0")" && pwd)

die() {
	echo "fill.sh: $*" >&2
	exit 1
}

# from_conda PROGRAM leaves $work/PROGRAM.
from_conda() {
	local package file=$1
	case $1 in
	etcd) package=etcd=3.4.16 ;;
	kube-apiserver | kube-controller-manager) package=kubernetes-server=$kubernetes ;;
	kubectl) package=kubernetes-client=$kubernetes ;;
	helm3) package=kubernetes-helm=3.19.0 file=helm ;;
	helm4) package=kubernetes-helm=4.2.0 file=helm ;;
	golangci-lint) package=golangci-lint=$golangci ;;
	kustomize) package=kustomize=$kustomize ;;
	age | age-keygen) package=age=$age ;;
	flux) package=flux=2.8.8 ;;
	helmfile) package=helmfile=1.5.2 ;;
	goreleaser) package=goreleaser=2.11.2 ;;
	*) die "unknown program $1" ;;
	esac
	# Releases this old come as one package.
	if [[ $package == kubernetes-*=1.15.* ]]; then package=kubernetes=$kubernetes; fi
	echo "Taking $1 from conda-forge ($package)" >&2
	local prefix=$work/${package/=/-}
	# These programs are self-contained, so they run outside their prefix.
	[[ -d $prefix ]] ||
		micromamba create --yes --quiet --no-deps --override-channels --channel conda-forge \
			--prefix "$prefix" "$package" >&2 ||
		die "could not install $package; FROM=source builds the default versions with Go"
	# In 1.15 each program is a symbolic link to hyperkube, which goes by the name it is run under.
	ln -L "$prefix/bin/$file" "$work/$1"
}

# PostgreSQL needs its libraries and data files, so it keeps its prefix and gets a link.
postgres_from_conda() {
	echo "Taking postgres from conda-forge" >&2
	rm -rf "$1/postgresql"
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$1/postgresql" postgresql=18 >&2 ||
		die "could not install postgresql"
	ln -sf ../postgresql/bin/postgres "$1/bin/postgres"
}

# from_source PROGRAM leaves $work/PROGRAM.
from_source() {
	echo "Building $1 from source; this can take minutes" >&2
	case $1 in
	etcd) build "$1" go.etcd.io/etcd/server/v3 "" ;;
	kube-apiserver | kube-controller-manager | kubectl) build "$1" "k8s.io/kubernetes/cmd/$1" "$(kubernetes_ldflags)" ;;
	helm3) build "$1" helm.sh/helm/v3/cmd/helm "$(helm_ldflags helm.sh/helm/v3) $(helm3_ldflags)" ;;
	helm4) build "$1" helm.sh/helm/v4/cmd/helm "$(helm_ldflags helm.sh/helm/v4)" ;;
	# golangci-lint supports only its own dependency versions, so it stays out of go.mod.
	golangci-lint) GOBIN=$work go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci" ;;
	kustomize) GOBIN=$work go install "sigs.k8s.io/kustomize/kustomize/v5@v$kustomize" ;;
	age | age-keygen) GOBIN=$work go install "filippo.io/age/cmd/$1@v$age" ;;
	flux | goreleaser | helmfile | postgres) die "$1 comes only from conda-forge, which needs micromamba" ;;
	*) die "unknown program $1" ;;
	esac
}

build() {
	go -C "$module" build -ldflags "-s -w $3" -o "$work/$1" "$2"
}

version_of() {
	go -C "$module" list -m -f '{{.Version}}' "$1"
}

# Without these the programs report v0.0.0, which charts refuse.
kubernetes_ldflags() {
	local version major minor package
	version=$(version_of k8s.io/kubernetes)
	IFS=. read -r major minor _ <<<"${version#v}"
	for package in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
		printf -- '-X %s ' "$package.gitVersion=$version" "$package.gitMajor=$major" "$package.gitMinor=$minor"
	done
}

helm_ldflags() {
	echo "-X $1/internal/version.version=$(version_of "$1")"
}

# Without these Helm 3 renders offline for Kubernetes 1.20.
helm3_ldflags() {
	local minor package
	IFS=. read -r _ minor _ <<<"$(version_of k8s.io/kubernetes)"
	for package in chartutil lint/rules; do
		printf -- '-X %s ' "helm.sh/helm/v3/pkg/$package.k8sVersionMinor=$minor"
	done
}

main() {
	(($# >= 2)) || die "usage: fill.sh DIR PROGRAM..."
	local from=source dir program
	if command -v micromamba >/dev/null; then from=conda; fi
	from=${FROM:-$from}
	[[ $from == conda || $from == source ]] || die "FROM is $from; it must be conda or source"

	mkdir -p "$1/bin"
	dir=$(cd "$1" && pwd)
	shift
	# Beside bin, because a rename is atomic only within one file system.
	work=$(mktemp -d "$dir/fill.XXXXXX")
	trap 'rm -rf "$work"' EXIT

	for program; do
		if [[ -x $dir/bin/$program ]]; then
			continue
		elif [[ $program == helm ]]; then
			ln -sf helm4 "$dir/bin/helm"
		elif [[ $program == postgres && $from == conda ]]; then
			postgres_from_conda "$dir"
		else
			"from_$from" "$program"
			mv "$work/$program" "$dir/bin/$program"
		fi
	done
}

main "$@"

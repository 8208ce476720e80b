#!/usr/bin/env bash
# Installs what the deployment tests run into .peers/deploy/.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
tools="$root/.peers/deploy"

fail() {
    echo "make test-deploy needs $1" >&2
    exit 1
}

if [ ! -x "$tools/conda/bin/kustomize" ] || [ ! -x "$tools/conda/bin/docker-compose" ]; then
    command -v micromamba >/dev/null || fail "micromamba, to install kustomize and docker-compose from conda-forge"
    rm -rf "$tools/conda"
    micromamba create --quiet --yes --prefix "$tools/conda" --override-channels --channel conda-forge \
        kustomize=5 docker-compose=5
fi

# conda-forge's Prometheus has no promtool. Debian's is unpacked, not installed, so this needs no root.
bin="$tools/prometheus/usr/bin"
if [ ! -x "$bin/promtool" ]; then
    mkdir -p "$bin"
    if command -v prometheus >/dev/null && command -v promtool >/dev/null; then
        ln -sf "$(command -v prometheus)" "$(command -v promtool)" "$bin/"
    else
        command -v apt-get >/dev/null || fail "prometheus and promtool on the PATH, or apt-get to fetch them"
        work=$(mktemp -d)
        trap 'rm -rf "$work"' EXIT
        mkdir -p "$work/lists/partial"
        apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
        (cd "$work" && "${apt[@]}" update && "${apt[@]}" download prometheus)
        dpkg-deb --extract "$work"/prometheus_*.deb "$tools/prometheus"
    fi
fi

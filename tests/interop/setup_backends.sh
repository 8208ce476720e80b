#!/bin/sh
# Installs the backends and the S3 server that our output is checked against. Needs Go, Python and micromamba.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.peers"

install() {
    [ -d "$peers/$1" ] || "$here/../../.venv/bin/python" -m venv "$peers/$1"
    folder=$1
    shift
    "$peers/$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"
}

install backends arize-phoenix==23.7.0 introspection-sdk==0.32.1
install mlflow mlflow==3.19.0

# Version 1.76.0 of the module is Jaeger 2.13.0.
go build -C "$here/jaeger" -o "$peers/jaeger" github.com/jaegertracing/jaeger/cmd/jaeger

[ -x "$peers/seaweedfs/bin/weed" ] ||
    micromamba create --quiet --yes --prefix "$peers/seaweedfs" --override-channels --channel conda-forge seaweedfs=4.18

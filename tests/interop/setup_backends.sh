#!/bin/sh
# Installs the backends and the S3 server that our output is checked against. Needs Go, Python and micromamba.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.peers"

install() {
    [ -d "$peers/$1" ] || python3 -m venv "$peers/$1"
    folder=$1
    shift
    "$peers/$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile "$@"
}

# Phoenix imports a class that opentelemetry-sdk 1.46 no longer has.
install backends arize-phoenix==20.26.1 introspection-sdk==0.32.1 opentelemetry-sdk==1.45.0 opentelemetry-exporter-otlp==1.45.0
install mlflow mlflow==3.19.0

# Version 1.75.0 of the module is Jaeger 2.12.0.
go build -C "$here/jaeger" -o "$peers/jaeger" github.com/jaegertracing/jaeger/cmd/jaeger

[ -x "$peers/seaweedfs/bin/weed" ] ||
    micromamba create --quiet --yes --prefix "$peers/seaweedfs" --override-channels --channel conda-forge seaweedfs=4.18

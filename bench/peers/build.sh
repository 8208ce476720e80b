#!/bin/sh
# Builds the Go Collector and installs Rotel into .peers/. Needs Go and Python.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.peers"
mkdir -p "$peers"

go build -C "$here/collector" -o "$peers/otelcol" .

if [ ! -x "$peers/rotel-agent" ]; then
    python3 -m venv "$peers/rotel"
    "$peers/rotel/bin/pip" install --quiet --disable-pip-version-check rotel==0.0.1a15
    # The package is a launcher around this binary, which the benchmarks start themselves.
    (cd "$peers" && ln -sf rotel/lib/python*/site-packages/rotel/rotel-agent rotel-agent)
fi

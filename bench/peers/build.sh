#!/bin/sh
# Builds the Go Collector and installs Rotel into .peers/. Needs Go and Python.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.peers"
mkdir -p "$peers"

go build -C "$here/collector" -o "$peers/otelcol" .

if [ ! -x "$peers/rotel-agent" ]; then
    # The package is a launcher around this binary, which the benchmarks start themselves. So any wheel will do.
    "$here/../../.venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
        --python-version 3.13 --upgrade --target "$peers/rotel" rotel==0.0.1a15
    ln -sf rotel/rotel/rotel-agent "$peers/rotel-agent"
fi

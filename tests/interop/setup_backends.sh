#!/bin/sh
# Installs the readers that test_phoenix.py and test_introspection_models.py check our output against.
set -eu
backends="$(cd "$(dirname "$0")/../.." && pwd)/.peers/backends"

[ -d "$backends" ] || python3 -m venv "$backends"
# Phoenix imports a class that opentelemetry-sdk 1.46 no longer has.
"$backends/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    arize-phoenix==20.26.1 introspection-sdk==0.32.1 opentelemetry-sdk==1.45.0 opentelemetry-exporter-otlp==1.45.0

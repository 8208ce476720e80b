#!/bin/sh
# Installs the readers that test_phoenix.py and test_introspection_models.py check our output against.
set -eu
backends="$(cd "$(dirname "$0")/../.." && pwd)/.peers/backends"

[ -d "$backends" ] || python3 -m venv "$backends"
"$backends/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    arize-phoenix==20.26.1 introspection-sdk==0.32.1

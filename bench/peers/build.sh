#!/bin/sh
# Builds the Go Collector and installs Rotel into .peers/. Needs Go 1.27, and micromamba for Rotel.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.peers"
mkdir -p "$peers"

go build -C "$here/collector" -o "$peers/otelcol" .

# Rotel's binary links to libpython, and has no build for a later one than 3.13.
if [ ! -x "$peers/rotel-agent" ] && command -v micromamba >/dev/null; then
    rotel=$(cd "$peers" && pwd)/rotel
    rm -rf "$rotel" "$peers/rotel-agent"
    micromamba create --quiet --yes --prefix "$rotel" --override-channels --channel conda-forge python=3.13 pip
    "$rotel/bin/pip" install --quiet --disable-pip-version-check --root-user-action ignore rotel==0.0.1a15
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
        "$rotel/lib" "$rotel/lib/python3.13/site-packages/rotel/rotel-agent" > "$peers/rotel-agent"
    chmod +x "$peers/rotel-agent"
fi

#!/bin/sh
# Installs what the interop tests run into .peers/. Needs Go 1.27, Java 25, Maven 3.10, Node.js 26 and Chromium.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
peers="$here/../../.peers"

"$here/../../bench/peers/build.sh"

go build -C "$here/go" -o "$peers/go-sender" .

for project in kafka java; do
    if ! cmp -s "$here/$project/pom.xml" "$peers/$project/pom.xml"; then
        rm -rf "${peers:?}/$project"
        mvn --batch-mode --quiet --file "$here/$project/pom.xml" -DoutputDirectory="$peers/$project/lib" \
            org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies
        cp "$here/$project/pom.xml" "$peers/$project/"
    fi
done
javac --release 25 -cp "$peers/java/lib/*" -d "$peers/java" "$here/java/Send.java"

# Node looks for packages beside the script, so the scripts are copied to where the packages go.
mkdir -p "$peers/js"
cp "$here"/js/* "$peers/js/"
(cd "$peers/js" && npm install --silent --no-audit --no-fund --no-update-notifier --ignore-scripts)

[ -d "$peers/instrumented" ] || "$here/../../.venv/bin/python" -m venv "$peers/instrumented"
"$peers/instrumented/bin/pip" install --quiet --disable-pip-version-check -r "$here/python/requirements.txt"

"$here/../../.venv/bin/pip" install --quiet --disable-pip-version-check playwright==1.66.1
command -v chromium >/dev/null || { echo "make test-interop needs chromium, such as Debian's" >&2; exit 1; }

#!/bin/sh
# Checks that the locks resolve to wheels alone for each supported system and Python. It installs nothing.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/bin:$PATH"
export MACOSX_DEPLOYMENT_TARGET=13.0

compile() {
    uv pip compile pyproject.toml --only-binary :all: --python-platform "$platform" --python-version "$version" \
        --system-certs --quiet "$@" >/dev/null
}

# From uv's cache if that is enough, since asking the index about every package each time takes minutes.
resolve() {
    compile --offline "$@" 2>/dev/null || compile "$@" || { echo "$platform, Python $version: $*" >&2 && failed=1; }
}

failed=0
for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc; do
    for version in 3.11 3.12 3.13 3.14; do
        resolve --constraints requirements.lock --extra ui --extra server --extra mcp --extra pdf --extra cluster --extra ocr \
            --extra slides --extra audio
        resolve --constraints requirements-browser.lock --overrides scripts/browser-overrides.txt --extra browser
    done
done
exit $failed

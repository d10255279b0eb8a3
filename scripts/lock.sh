#!/bin/sh
# Brings both locks in step with pyproject.toml. Arguments go to uv: scripts/lock.sh --upgrade-package litellm
# The core is resolved alone first, so that no extra holds it back. The browser extra would, so it has its own lock.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/bin:$PATH"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

resolve() {
    uv pip compile pyproject.toml --universal --python-version 3.11 --constraints scripts/lock-constraints.txt \
        --no-header --no-annotate --system-certs --quiet "$@"
}

# uv keeps the versions that it finds in an output file.
cp requirements.lock "$scratch/core.txt"
resolve --output-file "$scratch/core.txt" "$@"
others="$(python -c 'import tomllib
for extra in tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"].keys() - {"browser"}:
    print("--extra", extra)')"
resolve $others --constraints "$scratch/core.txt" --output-file requirements.lock "$@"
resolve --all-extras --overrides scripts/browser-overrides.txt --output-file requirements-browser.lock "$@"

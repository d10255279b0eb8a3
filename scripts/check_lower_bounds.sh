#!/bin/sh
# Installs the oldest version of each direct dependency that pyproject.toml allows, and runs the tests on that.
# Arguments go to pytest: scripts/check_lower_bounds.sh tests/search
# EXTRAS=...,local adds llama-cpp-python, which needs a compiler and some minutes.
set -eu
cd "$(dirname "$0")/.."
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

uv() { .venv/bin/uv --quiet --system-certs "$@"; }
uv venv --python .venv/bin/python "$scratch/venv"
uv pip install --python "$scratch/venv/bin/python" --resolution lowest-direct \
    --editable ".[${EXTRAS:-browser,cluster,mcp,ocr,pdf,server,ui}]"
# The test tools come second, and may not move what is installed.
.venv/bin/uv pip freeze --python "$scratch/venv/bin/python" --exclude-editable >"$scratch/oldest.txt"
uv pip install --python "$scratch/venv/bin/python" -c "$scratch/oldest.txt" --editable ".[dev]"
PYTHONDONTWRITEBYTECODE="" "$scratch/venv/bin/python" -m pytest "$@"

#!/bin/sh
# Builds the wheel by way of the source archive, installs it outside the checkout and has it answer questions.
set -eu
cd "$(dirname "$0")/.."
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

uv() { .venv/bin/uv --quiet --system-certs "$@"; }
uv build --python .venv/bin/python --out-dir "$scratch"
uv venv --python .venv/bin/python "$scratch/venv"
uv pip install --python "$scratch/venv/bin/python" -c requirements.lock "$scratch"/*.whl
# With no cached bytecode, each process would compile litellm anew.
PYTHONDONTWRITEBYTECODE="" INSTALLED_IN="$scratch/venv" .venv/bin/python -m pytest tests/check_installed.py

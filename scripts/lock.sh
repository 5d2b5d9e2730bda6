#!/bin/sh
# Write requirements.lock for every platform. Versions that are in it stay, unless arguments for
# `uv pip compile`, such as --upgrade-package NAME, say otherwise.
set -eu
cd "$(dirname "$0")/.."
trap 'rm -f requirements.new' EXIT

cp requirements.lock requirements.new
.venv/bin/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
    --no-annotate --custom-compile-command "make lock" --quiet --output-file requirements.new "$@"
# The CUDA build of torch brings these itself, and the CPU build must not get them.
grep -Ev '^(nvidia-|cuda-|triton==)' requirements.new >requirements.lock

#!/bin/sh
# Write the lock files for every platform. Versions that are in them stay, unless arguments for
# `uv pip compile`, such as --upgrade-package NAME, say otherwise.
set -eu
cd "$(dirname "$0")/.."
trap 'rm -f requirements.new' EXIT

lock() {
    target=$1
    shift
    cp "$target" requirements.new
    .venv/bin/uv pip compile --universal --python-version 3.11 --no-annotate --quiet \
        --custom-compile-command "make lock" --output-file requirements.new "$@"
    # The CUDA build of torch brings these itself, and the CPU build must not get them.
    grep -Ev '^(nvidia-|cuda-|triton==)' requirements.new >"$target"
}

lock requirements.lock pyproject.toml --extra dev "$@"
lock benchmarks/peer.lock benchmarks/peer.in "$@"

#!/bin/sh
# Create .venv and install the locked packages, with CPU-only torch where there is no NVIDIA card.
# With `peer`, do that for the benchmark's second environment.
set -eu
cd "$(dirname "$0")/.."

venv=.venv lock=requirements.lock
[ "${1:-}" != peer ] || venv=.venv/peer lock=benchmarks/peer.lock

if [ ! -x $venv/bin/pip ]; then
    if ! "${PYTHON:=python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "error: Parasure needs Python 3.11 or newer. Name one, as in: make run PYTHON=python3.12" >&2
        exit 1
    fi
    "$PYTHON" -m venv $venv
fi

install() { $venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"; }
pin() { grep "^$1==" requirements.lock | cut -d ' ' -f 1; }

echo "Installing into $venv. The first time takes a few minutes." >&2
# Only on Linux does the default build of torch bring CUDA, several GB of it.
if [ "$(uname -s)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then
    # pip may be set up with a source of the CPU build. If it isn't, uv knows where to get it.
    install --no-deps "$(pin torch)+cpu" 2>/dev/null || {
        install "$(pin uv)"
        $venv/bin/uv pip install --python $venv --torch-backend cpu --no-deps "$(pin torch)"
    } || echo "warning: The CPU-only build of torch could not be installed. Taking the larger default." >&2
fi
install --requirement $lock
[ "${1:-}" = peer ] || install --no-deps --editable .

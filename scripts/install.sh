#!/bin/sh
# Create .venv and install the locked packages, with the build of torch that fits the machine.
# With `peer`, do that for the benchmark's second environment.
set -eu
cd "$(dirname "$0")/.."

venv=.venv lock=requirements.lock
[ "${1:-}" != peer ] || venv=.venv/peer lock=benchmarks/peer.lock

python=$venv/bin/python
[ -x $venv/bin/pip ] || python=${PYTHON:-python3}
build=$("$python" scripts/platforms.py)
[ -x $venv/bin/pip ] || "$python" -m venv $venv

install() { $venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"; }
pin() { grep "^$1==" requirements.lock | cut -d ' ' -f 1; }

echo "Installing into $venv. The first time takes a few minutes." >&2
if [ "$build" != default ]; then
    # pip may be set up with a source of that build. If it isn't, uv knows where to get it.
    install --no-deps "$(pin torch)+$build" 2>/dev/null || {
        install "$(pin uv)"
        $venv/bin/uv pip install --python $venv --torch-backend "$build" --no-deps "$(pin torch)+$build"
    } || echo "warning: The $build build of torch could not be installed. Taking the default." >&2
fi
install --requirement $lock
[ "${1:-}" = peer ] || install --no-deps --editable .

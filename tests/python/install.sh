#!/bin/sh
# Usage: tests/python/install.sh [PYTHON]
# Installs the package from the sources, from a wheel and from a git URL, each into a new
# environment, and uses it there. Each way compiles the library, so this takes minutes.
# That Python needs NumPy and meson-python already, since nothing is downloaded.
set -eu
python=$(command -v "${1:-/usr/bin/python3}")
CDPATH='' cd -- "$(dirname -- "$0")/../.."
. tests/support/script.sh
snapshot_sources "$root" "$scratch/sources"
cd "$scratch"
PATH=$(dirname "$python"):$PATH

install_and_use() {
    quietly "$python" -m venv --clear --system-site-packages environment
    quietly environment/bin/python -m pip install --no-index --no-build-isolation "$1"
    quietly environment/bin/python -c '
import cbandit, sys, tempfile
assert cbandit.__file__.startswith(sys.prefix)
policy = cbandit.Policy(["a", "b"]).fit({"x": [0, 0] * 99}, ["a", "b"] * 99, [0, 1] * 99)
assert policy.predict([{"x": 0}]) == ["b"]
with tempfile.TemporaryDirectory() as folder, cbandit.Service(policy, folder) as service:
    service.choose("first", {"x": 0})
'
}

it_installs_from_the_sources() {
    install_and_use ./sources/examples/python
}

it_installs_from_a_wheel() {
    quietly "$python" -m pip wheel --no-index --no-deps --no-build-isolation --wheel-dir wheels \
        ./sources/examples/python
    install_and_use wheels/cbandit-*.whl
}

it_installs_from_a_git_url() {
    install_and_use "git+file://$scratch/sources#subdirectory=examples/python"
}

prove it_installs_from_the_sources
prove it_installs_from_a_wheel
prove it_installs_from_a_git_url

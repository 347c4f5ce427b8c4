#!/bin/sh
# Usage: tests/python/check.sh BUILD [PYTEST-ARGUMENT...], from the root of the repository.
# Runs the pytest suite on the package as pip installs it.
set -eu
. tests/support/script.sh
. tests/python/package.sh
build=$(realpath "$1")
shift
install_package "$build"
CBANDIT_BUILD=$build "$PYTHON" -m pytest -q -p no:cacheprovider --basetemp "$scratch/pytest" \
    tests/python "$@"

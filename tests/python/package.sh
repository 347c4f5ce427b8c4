# shellcheck shell=sh disable=SC2154 # tests/support/script.sh sets $scratch
# Source it after tests/support/script.sh.

# install_package BUILD: has pip install the package under $scratch, with the library of that build,
# and points Python there. $PYTHON names the interpreter; by default it is the system's own, which
# is the one that sees the system's packages.
install_package() {
    PYTHON=${PYTHON:-/usr/bin/python3}
    export PYTHONPATH="$scratch/package" PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1
    [ ! -d "$PYTHONPATH" ] || return 0
    # meson-python builds in the sources' folder, which two tests may not share.
    mkdir -p "$scratch/sources/examples"
    cp -R examples/python "$scratch/sources/examples"
    cp meson.build "$scratch/sources"
    quietly "$PYTHON" -m pip install --no-index --no-deps --no-build-isolation \
        --target "$PYTHONPATH" --config-settings=setup-args=-Dlibrary="$1/lib/libcbandit.so" \
        "$scratch/sources/examples/python"
}

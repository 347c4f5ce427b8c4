# shellcheck shell=sh
# Descriptions of the interface as it now is. Source it from the root of the repository.
. examples/setup.sh
. tests/support/script.sh
install_packages library abi

export LC_ALL=C
library=build-abi/lib/libcbandit.so

# The library alone, with no optional dependency.
# Unoptimised, because gcc folds equal functions into one and leaves the other without debug info.
# Every struct is opaque, so the debug info names them and no more: abidw goes by file names without
# their folders, and would take lib/core/space.h for a public header.
build_library() {
    CC=gcc configure build-abi -Ddebug=true -Dc_args='-O0 -femit-struct-debug-detailed=none' \
        -Dwerror=true -Dsleef=disabled -Dexamples=disabled -Dtests=disabled -Dmpi=disabled
    quietly ninja -C build-abi
}

preprocessed_headers() {
    cat include/cbandit/*.h | cc -E -P "$@" -I include -x c -
}

declared_functions() {
    preprocessed_headers | grep -oE '\<cb_[a-z0-9_]+\(' | tr -d '(' | sort -u
}

listed_functions() {
    sed -nE 's/^ *(cb_[a-z0-9_]+);$/\1/p' | sort
}

# What abidiff cannot see: macros, enums that no function mentions, and names passed as text.
pins() {
    cc -o "$scratch/names" tests/abi/names.c -I include "$library"
    LD_LIBRARY_PATH=build-abi/lib "$scratch/names" >"$scratch/pins"
    preprocessed_headers | grep -oE 'CB_[A-Z0-9_]+ = -?[0-9]+' | sed 's/^/enum /' >>"$scratch/pins"
    preprocessed_headers -dM | sed -n 's/^#define \(CB_MAX_\)/limit \1/p' >>"$scratch/pins"
    sort -u "$scratch/pins"
}

dump() {
    abidw --headers-dir include --drop-private-types --exported-interfaces-only \
        --no-architecture --no-corpus-path --no-comp-dir-path --no-elf-needed --no-show-locs \
        --no-parameter-names --type-id-style hash "$library" >"$scratch/dump"
    # Without debug info abidiff would compare names alone, and pass any change of type.
    for function in $(declared_functions); do
        grep -q "<function-decl name='$function'.*elf-symbol-id" "$scratch/dump" ||
            fail "the dump has no types for $function"
    done
    cat "$scratch/dump"
}

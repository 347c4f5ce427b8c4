#!/bin/sh
# Usage: tests/docs/check.sh BUILD [PAGE...], from the root of the repository.
# Compiles or runs each fenced block of the manual, and follows its relative links.
set -eu
. tests/support/script.sh
. tests/python/package.sh
build=$(realpath "$1")
shift
# shellcheck disable=SC2046 # the pages' names hold no spaces
[ $# -gt 0 ] || set -- $(find . docs -maxdepth 1 -name '*.md' | sort)
install_build "$build"
PATH=$prefix/bin:$PATH

# split PAGE: sets $parts to the folder of its parts.
split() {
    parts=$(mktemp -d "$scratch/parts.XXXXXX")
    awk -v out="$parts" -f tests/docs/split.awk "$1"
}

# A stand-in for the repository, so that each page starts with a clean build/ of its own.
make_stage() {
    stage=$(mktemp -d "$scratch/stage.XXXXXX")
    mkdir "$stage/build"
    ln -s "$root/README.md" "$root/docs" "$root/examples" "$root/include" "$root/tests" "$stage"
    ln -s "$build/examples" "$build/lib" "$build/tests" "$stage/build"
}

# One line of text, so that grep can look for several lines at once. Indentation does not count.
flattened() {
    sed 's/^ *//' "$1" | tr '\n' '\001'
}

# The tests build and run every file in these folders.
is_excerpt() {
    flattened "$1" >"$scratch/excerpt"
    find examples tests/install/host -type f ! -name '*.csv' | while read -r file; do
        flattened "$file"
        echo
    done | grep -qFf "$scratch/excerpt"
}

# run_program BLOCK COMPILER STANDARD
run_program() {
    # shellcheck disable=SC2046 # pkg-config gives several words
    quietly "$2" -std="$3" -Wall -Wextra -Werror -pthread -o "$scratch/program" "$1" \
        $(pkg-config --cflags --libs cbandit) -lm
    quietly env -C "$stage" "$scratch/program"
}

# The entry scripts would run this test again, or install packages; CI runs them itself.
run_commands() {
    sed -E "s,^(\./)?(examples/run\.sh|tests/run\.sh|\.ci/run)( .*)?$,test -x '$root/\2'," "$1" \
        >"$scratch/commands"
    quietly env -C "$stage" sh -eu "$scratch/commands" </dev/null
}

check_block() {
    case $1 in
    *.text) ;;
    *.sh) run_commands "$1" ;;
    *.python)
        install_package "$build"
        quietly env -C "$stage" "$PYTHON" "$1"
        ;;
    *.c | *.cpp)
        if ! grep -q '^int main(' "$1"; then
            is_excerpt "$1" || fail "It is neither a whole program nor an excerpt of an example."
        elif [ "${1##*.}" = c ]; then
            run_program "$1" cc gnu11
        else
            run_program "$1" c++ c++17
        fi
        ;;
    *.cmake | *.meson | *.ini) is_excerpt "$1" || fail "It is no excerpt of a tested file." ;;
    *) fail "Its label must be c, cpp, python, sh, text, cmake, meson or ini." ;;
    esac
}

check_link() {
    case $2 in
    *://* | mailto:*) return ;;
    '#'*) target=$1 ;;
    *) target=$(dirname "$1")/${2%%#*} ;;
    esac
    [ -e "$target" ] || fail "$1 links to $2, which does not exist"
    case $2 in
    '#'* | *.md'#'*)
        (split "$target" && grep -qxF -- "${2#*#}" "$parts/anchors") ||
            fail "$1 links to $2, but there is no such heading"
        ;;
    esac
}

for page in "$@"; do
    split "$page"
    make_stage
    for block in "$parts"/[0-9]*; do
        [ -e "$block" ] || continue
        name="$page, block at line $(basename "$block" | sed 's/^0*//; s/\..*//')"
        echo "[ RUN      ] $name"
        check_block "$block"
        echo "[       OK ] $name"
    done
    while read -r link; do
        check_link "$page" "$link"
    done <"$parts/links"
done

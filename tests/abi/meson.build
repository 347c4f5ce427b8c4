# check.sh builds its own copy. This one keeps it under the compiler's warnings and the linter.
executable('names', 'names.c', dependencies: cbandit_dep)

#!/bin/sh
# Runs a service example and checks what it earned: check.sh serve|shards PROGRAM [TABLE]
set -eu

case $1 in
serve)
    # The best offers earn 0.3, and random ones 0.1125, as does the old rule. The second day starts
    # from the first's model.
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    "$2" "$folder/journal" | tr '=' ' ' |
        awk '{ print } /^day 2/ { for (i = 1; i < NF; i++) counter[$i] = $(i + 1) }
             /^by/ { rounds = $2; lower = $(NF - 2); upper = $NF }
             END { exit !(counter["mean_reward"] > 0.265 && counter["lift_lower"] > 0.05 && counter["lift"] < 0.22 &&
                          rounds > 39800 && lower < 0.1125 && 0.1125 < upper && upper < 0.2) }'
    ;;
shards)
    # Shared memory and the loopback interface only. The variables matter only to root.
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OPENBLAS_NUM_THREADS=1 \
        mpirun --oversubscribe -n 4 --mca btl self,vader --mca oob_tcp_if_include lo \
        --mca mpi_yield_when_idle 1 \
        "$2" --period 5 "$3" |
        awk '{ print } /ranks:/ { ranks = $NF } /process:/ { alone = $NF }
             END { exit !(alone > 0.8 && ranks > alone - 0.04) }'
    ;;
*)
    echo "No example is called \"$1\"." >&2
    exit 2
    ;;
esac

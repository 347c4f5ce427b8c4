#!/bin/sh
# Runs a service example and checks what it earned: check.sh serve|shards PROGRAM [TABLE]
set -eu

case $1 in
serve)
    # Random play earns 0.28 on the chessboard, and the best play 0.75.
    "$2" | awk '{ print; reward = $NF } END { exit !(reward > 0.65) }'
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

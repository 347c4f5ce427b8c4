/* Each MPI rank plays its own shard of a table. Now and then all ranks exchange what they have
 * learned since the last time, and each merges every update into its copy of the common base.
 *
 *     mpirun -n 4 build/examples/service/shards examples/data/digits.csv */
#include <mpi.h>
#include <stdio.h>

#include "dataset.h"
#include "support/support.h"

typedef struct replica {
    int rank, ranks;
    cb_policy *base;  /* what all ranks knew at the last synchronisation */
    cb_policy *local; /* the base, and this rank's rounds since */
    int first_bytes, last_bytes, most_bytes;
} replica;

/* A copy repeats its original's draws, so each rank and each period gets a seed of its own. */
static void branch(replica *self) {
    cb_policy_destroy(self->local);
    must(cb_policy_clone(self->base, &self->local));
    must(cb_policy_reseed(self->local, cb_policy_rounds(self->base) * (uint64_t)self->ranks +
                                           (uint64_t)self->rank));
}

static void synchronise(replica *self) {
    size_t size = 0;
    must(cb_policy_save_update(self->local, self->base, NULL, 0, &size));
    if (size > (size_t)(G_MAXINT / self->ranks)) {
        die("an update of %zu bytes is too large for one MPI message; synchronise more often",
            size);
    }
    g_autofree char *own = scratch_array(char, size);
    must(cb_policy_save_update(self->local, self->base, own, size, &size));

    g_autofree int *sizes = scratch_array(int, (size_t)self->ranks);
    g_autofree int *starts = scratch_array(int, (size_t)self->ranks + 1);
    int own_size = (int)size;
    MPI_Allgather(&own_size, 1, MPI_INT, sizes, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < self->ranks; i++) {
        starts[i + 1] = starts[i] + sizes[i];
    }
    g_autofree char *all = scratch_array(char, (size_t)starts[self->ranks]);
    MPI_Allgatherv(own, own_size, MPI_BYTE, all, sizes, starts, MPI_BYTE, MPI_COMM_WORLD);

    /* In the same order everywhere, so that the bases stay alike. */
    for (int i = 0; i < self->ranks; i++) {
        must(cb_policy_merge_update(self->base, all + starts[i], (size_t)sizes[i]));
    }
    branch(self);
    self->first_bytes = self->first_bytes > 0 ? self->first_bytes : own_size;
    self->last_bytes = own_size;
    self->most_bytes = MAX(self->most_bytes, own_size);
}

/* Returns this rank's total reward. Every rank takes the same number of steps. */
static double play_shard(replica *self, const dataset *data, size_t period) {
    g_autofree double *context = scratch_array(double, data->context_dim);
    cb_decision *decision = NULL;
    must(cb_decision_create(data->space, &decision));
    double total = 0;
    for (size_t step = 0; step * (size_t)self->ranks < data->row_count; step++) {
        size_t row = step * (size_t)self->ranks + (size_t)self->rank;
        if (row < data->row_count) {
            dataset_context(data, row, context);
            must(cb_policy_choose(self->local, context, data->context_dim, decision));
            double reward = dataset_reward(data, row, decision);
            must(cb_policy_learn(self->local, decision, reward));
            total += reward;
        }
        if ((step + 1) % period == 0) {
            synchronise(self);
        }
    }
    cb_decision_destroy(decision);
    return total;
}

int main(int argc, char **argv) {
    const char *path = NULL, *algorithm = "auto", *options = "";
    size_t period = 25;
    const flag flags[] = {
        {"policy", "NAME", "The algorithm", .text = &algorithm},
        {"options", "TEXT", "Its options, as in \"adapt=off bandwidth=30\"", .text = &options},
        {"period", "N", "Rounds that a rank plays between synchronisations", .count = &period},
        {0},
    };
    parse_command_line(
        argc, argv,
        &(command_line){"Plays a table on several MPI ranks, and in one process to compare.", flags,
                        "TABLE", 1, 1, &path, NULL});
    replica self = {0};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);

    dataset *data = dataset_open(path, &(dataset_rules){.table.no_records = true});
    self.base = policy_from(algorithm, data->space, "%s", options);
    branch(&self);
    double own = play_shard(&self, data, period), total = 0;
    MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Finalize();

    if (self.rank == 0) {
        cb_policy *alone = policy_from(algorithm, data->space, "%s", options);
        score result = play_game(alone, &(game){.table = &data->rounds});
        printf("mean reward on %d ranks: %.4f\n", self.ranks, total / (double)data->row_count);
        printf("mean reward in one process: %.4f\n", result.mean_reward);
        printf("bytes that rank 0 sent a synchronisation: first %d, last %d, most %d\n",
               self.first_bytes, self.last_bytes, self.most_bytes);
        score_free(&result);
        cb_policy_destroy(alone);
    }
    cb_policy_destroy(self.local);
    cb_policy_destroy(self.base);
    dataset_destroy(data);
    return 0;
}

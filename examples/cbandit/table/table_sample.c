/* A sample that stands for a file too large to hold. Each row has a pseudo-random rank, and the
 * sample is the rows up to a rank that falls as the file goes on. */
#include "table/table.h"

static unsigned rank_of(const table *self, size_t row, size_t key_column) {
    guint64 bits = key_column == SIZE_MAX ? table_line(self, row)
                                          : g_str_hash(table_cell(self, row, key_column));
    for (int i = 0; i < 2; i++) {
        bits *= 0x9E3779B97F4A7C15U;
        bits ^= bits >> 32;
    }
    return (unsigned)bits | 1;
}

/* Returns the bytes that it added in rows that may later go. */
static size_t copy_rows(cell_grid *sample, const cell_grid *from, size_t count,
                        unsigned most_rank) {
    size_t bytes = 0;
    for (size_t row = 0; row < count; row++) {
        size_t before = sample->text->len;
        if (grid_row_at(from, row)->rank <= most_rank) {
            grid_copy_row(sample, from, grid_row_at(from, row));
        }
        bytes += grid_row_at(from, row)->rank > 0 ? sample->text->len - before : 0;
    }
    return bytes;
}

bool table_sample(table *self, const sample_rules *rules, failure *why) {
    if (input_ended(self->lines)) {
        return true;
    }
    cell_grid sample = grid_create();
    unsigned most_rank = UINT_MAX;
    size_t bytes = 0;
    bool fine = true;
    for (self->file_rows = 0; fine && self->row_count > 0; fine = table_advance(self, why)) {
        for (size_t row = 0; row < self->row_count; row++) {
            grid_row_at(&self->body, row)->rank = rank_of(self, row, rules->key_column);
        }
        rules->insist(self, rules->user);
        bytes += copy_rows(&sample, &self->body, self->row_count, most_rank);
        self->file_rows += self->row_count;
        while (bytes > rules->most_bytes) {
            cell_grid thinner = grid_create();
            most_rank /= 2;
            bytes = copy_rows(&thinner, &sample, sample.rows->len, most_rank);
            grid_free(&sample);
            sample = thinner;
        }
        input_show_progress(self->lines, "surveying");
    }
    grid_free(&self->body);
    self->body = sample;
    self->row_count = sample.rows->len;
    self->sampled = true;
    table_parse_numbers(self);
    return fine && (self->row_count > 0 ||
                    failed(why, "%s: its rounds have too many rows each to sample", self->name));
}

/* Any bytes are either refused with a reason or become finite contexts and playable targets, and
 * every cell survives being written and read again. As VW's events, they have sound labels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dataset.h"
#include "support/output.h"
#include "vw/vw.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void expect(bool condition) {
    if (!condition) {
        abort();
    }
}

static void check_round_trip(const table *source) {
    char *text = NULL;
    size_t size = 0;
    csv_file csv = {.file = open_memstream(&text, &size), .path = "memory"};
    fputs("cell,other\n", csv.file);
    size_t count = MIN(source->row_count * source->column_count, 64);
    for (size_t i = 0; i < count; i++) {
        csv_text(&csv, table_cell(source, i / source->column_count, i % source->column_count));
        csv_text(&csv, "x");
        csv_end_row(&csv);
    }
    fclose(csv.file);
    failure why;
    table *copy = table_parse("copy", text, size, &(table_rules){0}, &why);
    expect(copy && copy->row_count == count);
    for (size_t i = 0; i < count; i++) {
        expect(strcmp(table_cell(copy, i, 0),
                      table_cell(source, i / source->column_count, i % source->column_count)) == 0);
    }
    table_destroy(copy);
    free(text);
}

static void check_rows(const dataset *data) {
    g_autofree double *context = scratch_array(double, data->columns.context_dim + 1);
    cb_record *record = NULL;
    expect(cb_record_create(&record) == CB_OK);
    double arms = (double)cb_space_arm_count(data->space);
    for (size_t row = 0; row < data->row_count; row++) {
        if (!data->columns.records) {
            dataset_context(data, row, context);
        } else if (encoding_record(&data->columns, &data->rows, data->source, row, false, record) !=
                   CB_OK) {
            expect(*cb_last_error());
        }
        for (size_t i = 0; i < data->columns.context_dim; i++) {
            expect(fabs(context[i]) <= CB_MAX_MAGNITUDE);
        }
        double target = data->targets[row];
        expect(arms > 0 ? target >= 0 && target < arms
                        : target >= data->actions.low && target <= data->actions.high);
    }
    cb_record_destroy(record);
    double action = 0;
    expect(isfinite(dataset_fixed_reward(data, &action) + dataset_random_reward(data)));
}

static void check_events(const char *bytes, size_t size, vw_format format) {
    failure why = {""};
    text_input *lines = input_of_bytes("input", bytes, size, &why);
    g_autofree char *head = lines ? input_head(lines) : NULL;
    if (head && !format && vw_starts_file(head)) {
        expect(vw_find_format(lines, &format, &why) || why.text[0] != '\0');
    }
    vw_event event = vw_event_create();
    while (lines && format && vw_read(&event, lines, format, &why) && event.line > 0) {
        expect(event.gap != VW_LABELLED ||
               ((vw_has_candidates(format)
                     ? event.action >= 1 && event.action <= (double)event.candidate_count
                     : isfinite(event.action)) &&
                event.probability > 0 && (format == VW_CA || event.probability <= 1) &&
                isfinite(event.cost)));
        for (size_t i = 0; i < event.features->len; i++) {
            expect(isfinite(g_array_index(event.features, vw_feature, i).value));
        }
    }
    vw_event_free(&event);
    input_close(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    for (vw_format format = VW_NONE; format < VW_FORMATS; format++) {
        check_events((const char *)bytes, size, format);
    }
    static const char *const readings[] = {NULL, "discrete", "continuous"};
    static const char *const marks[] = {NULL, NULL, "point", "comma"};
    /* The size picks the flags, so that any CSV file is a seed. */
    const dataset_rules rules = {.table = {.decimal = marks[size % 4],
                                           .header_line = size % 7 == 0,
                                           .records = size % 5 == 0,
                                           .no_records = size % 11 == 0},
                                 .actions = readings[size % 3]};
    failure why = {""};
    table *source = table_parse("input", (const char *)bytes, size, &rules.table, &why);
    if (source) {
        check_round_trip(source);
    }
    dataset *data = source ? dataset_create(source, &rules, &why) : NULL;
    if (data) {
        check_rows(data);
    } else {
        expect(why.text[0] != '\0');
    }
    dataset_destroy(data);
    return 0;
}

#include "row_writer.h"

#include <glib.h>

row_writer rows_open(const char *path, bool json, const vocabulary *names) {
    row_writer self = {.csv = csv_create(path, NULL), .json = json, .names = names};
    if (json) {
        fputc('[', self.csv.file);
        return self;
    }
    for (size_t i = 0; i < vocabulary_size(names); i++) {
        csv_text(&self.csv, vocabulary_word(names, i));
    }
    csv_end_row(&self.csv);
    return self;
}

static void put_json(row_writer *self, cJSON *value) {
    self->object = self->object ? self->object : cJSON_CreateObject();
    cJSON_AddItemToObject(self->object, vocabulary_word(self->names, self->column++), value);
}

void rows_put_text(row_writer *self, const char *text) {
    if (self->json) {
        put_json(self, cJSON_CreateString(text));
    } else {
        csv_text(&self->csv, text);
    }
}

void rows_put_number(row_writer *self, double number) {
    if (self->json) {
        put_json(self, json_number(number));
    } else {
        csv_exact(&self->csv, number);
    }
}

void rows_end_row(row_writer *self) {
    if (self->json) {
        char *text = json_text(g_steal_pointer(&self->object), false);
        fprintf(self->csv.file, "%s\n%s", self->rows ? "," : "", text);
        cJSON_free(text);
    } else {
        csv_end_row(&self->csv);
    }
    self->column = 0;
    self->rows++;
}

void rows_close(row_writer *self) {
    fputs(self->json ? "\n]\n" : "", self->csv.file);
    csv_close(&self->csv);
}

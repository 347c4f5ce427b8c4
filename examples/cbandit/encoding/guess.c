#include "encoding/guess.h"

#include <math.h>
#include <string.h>

enum {
    FEWEST_IDS = 10,  /* with fewer rows, values that all differ say nothing */
    MANY_CODES = 500, /* more than pixels, ages, percentages or days of the year take */
    ROWS_PROBED = 20000
};

double span_if_whole(const double *values, size_t count) {
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i]) > 9e18 || values[i] != (double)(gint64)values[i]) {
            return 0;
        }
        least = MIN(least, values[i]);
        most = MAX(most, values[i]);
    }
    return count > 0 ? most - least + 1 : 0;
}

/* GLib's own hash reads only the low half, which whole doubles share. */
static guint hash_number(const void *key) {
    guint64 bits = 0;
    memcpy(&bits, key, sizeof bits);
    return (guint)(((bits ^ bits >> 32) * 0x9E3779B97F4A7C15U) >> 32);
}

static size_t count_distinct(const double *values, size_t count) {
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_number, g_double_equal);
    for (size_t i = 0; i < count; i++) {
        g_hash_table_add(seen, (void *)&values[i]);
    }
    return g_hash_table_size(seen);
}

bool numbers_are_unique_ids(const table *source, size_t column, const double *values, size_t count,
                            double span) {
    if (count < 2 || span < (double)count) {
        return false;
    }
    bool gapless =
        count >= FEWEST_IDS && span <= (double)(source->sampled ? source->file_rows : count);
    return (gapless || g_regex_match_simple(
                           "(?i:(^|[^a-z])(id|index|key)$|^(id[^a-z]|unnamed|row$))|[a-z]I[dD]$",
                           table_column_name(source, column), 0, 0)) &&
           count_distinct(values, count) == count;
}

const char *why_numbers_are_codes(const table *source, size_t column, double span) {
    if (span == 0) {
        return NULL;
    }
    static GRegex *code_name;
    if (!code_name) {
        code_name =
            g_regex_new("(?i:(^|[^a-z])(id|sku|code|zip|plz|(zip|post|postal)code)$|^id[^a-z]|"
                        "^(user|item|product|customer)id$)|[a-z](I[dD]|Code)$",
                        0, 0, NULL);
    }
    if (g_regex_match(code_name, table_column_name(source, column), 0, NULL)) {
        return "its name says so";
    }
    return source->columns[column].has_padding && span > 100 ? "its numbers have leading zeros"
                                                             : NULL;
}

bool numbers_may_be_codes(const double *values, size_t count, double span) {
    if (span < MANY_CODES) {
        return false;
    }
    count = MIN(count, ROWS_PROBED);
    size_t distinct = count_distinct(values, count);
    return distinct >= MANY_CODES && 10 * distinct <= 9 * count;
}

bool texts_are_unique(const table *source, const vocabulary *all) {
    size_t missing = vocabulary_find(all, "");
    size_t present = source->row_count - (missing == SIZE_MAX ? 0 : vocabulary_uses(all, missing));
    size_t distinct = vocabulary_size(all) - (missing != SIZE_MAX);
    return present >= FEWEST_IDS && 10 * distinct > 9 * present;
}

bool texts_are_measures(const vocabulary *all) {
    const char *unit = NULL;
    size_t measures = 0;
    for (size_t i = 0; i < vocabulary_size(all); i++) {
        const char *text = vocabulary_word(all, i);
        const char *rest = text + strspn(text, "-0123456789.,");
        unit = unit || rest == text || !*rest ? unit : rest;
        measures += unit && rest > text && strcmp(rest, unit) == 0;
    }
    return measures >= FEWEST_IDS && 10 * measures >= 8 * vocabulary_size(all);
}

/* Runs of characters that start with a letter. Scripts with no spaces count a character each. */
static size_t count_words(const char *text) {
    size_t words = 0;
    bool after_space = true;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        words += g_unichar_isalpha(character) && (after_space || g_unichar_iswide(character));
        after_space = g_unichar_isspace(character);
    }
    return words;
}

/* On average more words than the two of a person's name. */
bool texts_are_phrases(const table *source, size_t column) {
    size_t words = 0;
    size_t cells = 0;
    for (size_t row = 0; row < source->row_count && cells < 1000; row++) {
        const char *cell = table_cell(source, row, column);
        words += count_words(cell);
        cells += *cell != '\0';
    }
    return cells > 0 && 2 * words >= 5 * cells;
}

/* Files as spreadsheets save them, read into cells and numbers. */
#include <string.h>

#include "support/check.h"
#include "table/cell.h"
#include "table/column.h"

static const table_rules no_rules;

static table *parse(const char *text, const table_rules *rules) {
    failure why;
    table *source = table_parse("t.csv", text, strlen(text), rules, &why);
    if (!source) {
        fail_msg("%s, for: %s", why.text, text);
    }
    return source;
}

/* The file is refused, or else its first column is, as numbers. */
static void assert_bytes_refused(const char *bytes, size_t size, const char *message) {
    failure why = {""};
    table *source = table_parse("t.csv", bytes, size, &no_rules, &why);
    double values[8];
    assert_true(!source || !column_numbers(source, 0, "", values, &why));
    table_destroy(source);
    if (!strstr(why.text, message)) {
        fail_msg("expected \"%s\" in: %s", message, why.text);
    }
}

static void assert_text_refused(const char *text, const char *message) {
    assert_bytes_refused(text, strlen(text), message);
}

static double first_number(const char *text, const char *decimal) {
    table *source = parse(text, &(table_rules){.decimal = decimal});
    failure why;
    double values[8];
    assert_true(column_numbers(source, 0, "", values, &why));
    table_destroy(source);
    return values[0];
}

static void every_way_of_saving_a_table_gives_the_same_cells(void **state) {
    (void)state;
    static const char *const forms[] = {
        "size,kind,label\n1.5,é,a\n-2000,y z,b\n",
        "size,kind,label\n1.5,é,a\n-2000,y z,b",
        "\xEF\xBB\xBFsize,kind,label\r\n1.5,é,a\r\n-2000,y z,b\r\n",
        "size,kind,label\r1.5,é,a\r-2000,y z,b\r",
        "size;kind;label\n1,5;é;a\n-2.000;y z;b\n",
        "sep=;\nsize;kind;label\n1,5;é;a\n-2000;y z;b\n",
        "size\tkind\tlabel\n1,5\té\ta\n-2 000\ty z\tb\n",
        "size|kind|label\n1.5|é|a\n-2e3|y z|b\n",
        "\"size\",\"kind\",\"label\"\n\"1,5\",\"é\",\"a\"\n\"-2000\",\"y z\",\"b\"\n",
        "size,kind,label\n$1.50,é,a\n\"(2,000.00)\",y z,b\n",
        "\n\nsize,kind,label\n\n1.5,é,a\n,,\n \t\n-2000,y z,b\n,,\n",
        "Sizes, by kind\n\nsize,kind,label\n1.5,é,a\n-2000,y z,b\n",
        "Sizes,,\nof May,,\nsize,kind,label\n1.5,é,a\n-2000,y z,b\n",
        "Sizes, by kind\nsize;kind;label\n1,5;é;a\n-2000;y z;b\n",
        " size , kind,label \n 1.5\u00a0, \" é \" ,a\n\u22122000,y z , b\n",
        ",size,kind,label,,\n,1.5,é,a,,\n,-2000,y z,b,,\n",
        "size,kind,label\n1.5,e\u0301,a\n-2000,y z,b\nTotal,,\n",
        "size,kind,label\n1.5,é,a\n\"2,000.00-\",y z,b\n",
        "size kind label\n1.5 é a\n-2000 \"y z\" b\n",
        " size  kind label\n  1.5     é     a \n-2000 \"y z\"     b\n",
        "size kind label\n1,5 é a\n-2000,0 \"y z\" b\n",
        "Sizes of May\nsize, kind, label\n1.5, é, a\n-2000, y z, b\n",
        "size,kind,label\n150%,é,a,\n-2000,y z,b,\n",
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        table *source = parse(forms[i], &no_rules);
        assert_int_equal(source->row_count, 2);
        assert_int_equal(source->column_count, 3);
        assert_string_equal(table_column_name(source, 0), "size");
        assert_string_equal(table_column_name(source, 2), "label");
        assert_string_equal(table_cell(source, 0, 1), "é");
        assert_string_equal(table_cell(source, 1, 1), "y z");
        assert_string_equal(table_cell(source, 1, 2), "b");
        double values[2];
        failure why;
        assert_true(column_numbers(source, 0, "", values, &why));
        assert_close(values[0], 1.5, 0);
        assert_close(values[1], -2000, 0);
        table_destroy(source);
    }
}

static void a_quoted_cell_keeps_its_separators_quotes_and_lines(void **state) {
    (void)state;
    table *source = parse("a,b\r\n\"x,\"\"y\"\";\r\n\r\nz\",p\r\n'=1+1,'tis\r\n", &no_rules);
    assert_string_equal(table_cell(source, 0, 0), "x,\"y\";\n\nz");
    assert_int_equal(table_line(source, 1), 5);
    assert_string_equal(table_cell(source, 1, 0), "=1+1");
    assert_string_equal(table_cell(source, 1, 1), "'tis");
    table_destroy(source);
}

static void a_broken_file_is_refused_with_its_line_and_column(void **state) {
    (void)state;
    assert_text_refused("a,b,c\n1,2,x\n\n3,y\n4,5,z\n", "t.csv:4: column 3 is absent");
    assert_text_refused("a,b\n1,x\n2,y,7\n3,z\n", "t.csv:3: column 3 is extra");
    assert_text_refused("a,b,c\nu,v,w,x\nu,v,w,x\nu,v,w,x\n", "t.csv:2: column 4 is extra");
    assert_text_refused("a,b\n1,x\noops,y\n3,z\n",
                        "t.csv:3: column 1 (\"a\"): \"oops\" is not a number");
    assert_text_refused("a,b\n1,x\n2,\"y\n3,z\n", "t.csv:3: the quote that opens column 2");
    assert_text_refused("a,b\n1,x\n2,5\" nail\n", "t.csv:3: column 2 has a stray");
    assert_text_refused("a,b\n1,x\ninf,y\n", "\"inf\" is not a number");
    assert_text_refused("a,b\n1,x\n1e999,y\n", "past the limit");
    assert_text_refused("a,b\n1,x\n1.0000000000000002e60,y\n", "\"1.0000000000000002e60\" is past");
    assert_text_refused("a,b,a\n1,2,x\n", "columns 1 and 3 are both named \"a\"");
    assert_text_refused("a,b\n", "no rows");
    assert_text_refused(" \n\n", "is empty");
}

static void other_encodings_are_refused_by_name(void **state) {
    (void)state;
    assert_bytes_refused("\xFF\xFEx\0,\0y\0", 8, "UTF-16");
    assert_bytes_refused("x\0,\0y\0", 6, "UTF-16");
    assert_text_refused("a,b\n1,caf\xE9\n", "t.csv:2: byte 0xE9 is not UTF-8");
    assert_text_refused("PK\3\4....", "workbook");
    assert_text_refused("% Iris\n\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1,x\n", "is ARFF");
}

static void a_doubtful_decimal_mark_is_settled_by_evidence_or_refused(void **state) {
    (void)state;
    assert_text_refused("a;b\n1.234;x\n5;y\n", "--decimal");
    assert_text_refused("a,b\n\"1,234\",x\n5,y\n", "--decimal");
    assert_text_refused("a;b\n1,5;x\n2,5;y\n3.5;z\n", "t.csv:4");
    assert_close(first_number("a;b\n1.234;x\n", "comma"), 1234, 0);
    assert_close(first_number("a;b\n1.234;x\n", "point"), 1.234, 0);
    assert_close(first_number("a,b\n1.234,x\n", NULL), 1.234, 0);
    assert_close(first_number("a;b\n1,234;x\n0,5;y\n", NULL), 1.234, 0);
    assert_close(first_number("a;b\n1.234;0,5\n", NULL), 1234, 0);
    assert_close(first_number("a,b\n\"1,234\",0.5\n", NULL), 1234, 0);
}

static void the_usual_spellings_of_a_missing_number_are_missing(void **state) {
    (void)state;
    static const char *const spellings[] = {"",     "NA", "n/a", "#N/A", "NaN", "null",
                                            "None", "?",  "-",   "\\N",  "."};
    for (size_t i = 0; i < COUNT(spellings); i++) {
        g_autofree char *text = g_strdup_printf("a,b\n%s,x\n2,y\n", spellings[i]);
        assert_true(isnan(first_number(text, NULL)));
    }
    assert_false(cell_is_missing("none"));
    assert_false(cell_is_missing("-"));
}

static void dates_codes_and_fragments_are_not_numbers(void **state) {
    (void)state;
    static const char *const words[] = {"2024-01-02", "1.2.3", "12:30",  "0x10", "1e",
                                        "e5",         "--1",   "1,23,4", "(1",   "$",
                                        "1 2",        "(-1)",  "nan",    "-1-"};
    for (size_t i = 0; i < COUNT(words); i++) {
        double value = 0;
        assert_false(cell_number(words[i], '.', &value) || cell_number(words[i], ',', &value));
    }
}

static void unnamed_and_numbered_columns_still_make_a_header(void **state) {
    (void)state;
    table *source = parse(",label\n0,x\n1,y\n2,x\n", &no_rules);
    assert_string_equal(table_column_name(source, 0), "unnamed 1");
    assert_int_equal(source->row_count, 3);
    table_destroy(source);
    source = parse("0,1,2,label\n7,3,4,x\n", &no_rules);
    assert_int_equal(table_find(source, "LABEL"), 3);
    table_destroy(source);
    source = parse("made,today\n9,5\n1,2\n", &(table_rules){.header_line = 2});
    assert_string_equal(table_column_name(source, 0), "9");
    table_destroy(source);
}

static void input_past_a_limit_is_refused(void **state) {
    (void)state;
    g_autofree char *commas = g_strnfill(MAX_COLUMNS, ',');
    assert_text_refused(commas, "more than 20000 columns");
    g_autofree char *endless = g_strnfill(MAX_CELL_BYTES + 1, 'x');
    assert_text_refused(endless, "bytes in one cell");
}

static void single_spaces_keep_an_empty_cell_and_phrases_stay_whole(void **state) {
    (void)state;
    table *source = parse("a b c\n1  x\n 2 y\n", &no_rules);
    assert_string_equal(table_cell(source, 0, 2), "x");
    assert_string_equal(table_cell(source, 1, 1), "2");
    table_destroy(source);
    source = parse("label\nbig cat\nsmall dog\nbig dog\n", &no_rules);
    assert_int_equal(source->column_count, 1);
    table_destroy(source);
    source = parse("first name,home town\nAnn Lee,New York\n", &no_rules);
    assert_string_equal(table_cell(source, 0, 1), "New York");
    table_destroy(source);
}

/* A line with no quote may be cut without libcsv, and one with quotes never is. */
static void a_row_has_the_same_cells_with_and_without_quotes(void **state) {
    (void)state;
    static const char *const cells[] = {"", "7", "a b", " a", "a\t", "'=1", "'a", "é"};
    const size_t count = G_N_ELEMENTS(cells);
    g_autoptr(GString) bare = g_string_new("x,y,z\n");
    g_autoptr(GString) quoted = g_string_new("x,y,z\n");
    for (size_t i = 0; i < count * count * count; i++) {
        const char *x = cells[i % count], *y = cells[i / count % count],
                   *z = cells[i / count / count];
        g_string_append_printf(bare, "%s,%s,%s\n", x, y, z);
        g_string_append_printf(quoted, "\"%s\",\"%s\",\"%s\"\n", x, y, z);
    }
    const table_rules rules = {.header_line = 1};
    table *cut = parse(bare->str, &rules), *parsed = parse(quoted->str, &rules);
    assert_int_equal(cut->row_count, count * count * count - 1); /* the first is blank */
    assert_int_equal(parsed->row_count, cut->row_count);
    for (size_t row = 0; row < cut->row_count; row++) {
        assert_int_equal(table_line(cut, row), table_line(parsed, row));
        for (size_t column = 0; column < 3; column++) {
            assert_string_equal(table_cell(cut, row, column), table_cell(parsed, row, column));
        }
    }
    table_destroy(cut);
    table_destroy(parsed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_has_the_same_cells_with_and_without_quotes),
        cmocka_unit_test(every_way_of_saving_a_table_gives_the_same_cells),
        cmocka_unit_test(a_quoted_cell_keeps_its_separators_quotes_and_lines),
        cmocka_unit_test(a_broken_file_is_refused_with_its_line_and_column),
        cmocka_unit_test(other_encodings_are_refused_by_name),
        cmocka_unit_test(a_doubtful_decimal_mark_is_settled_by_evidence_or_refused),
        cmocka_unit_test(the_usual_spellings_of_a_missing_number_are_missing),
        cmocka_unit_test(dates_codes_and_fragments_are_not_numbers),
        cmocka_unit_test(unnamed_and_numbered_columns_still_make_a_header),
        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(single_spaces_keep_an_empty_cell_and_phrases_stay_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

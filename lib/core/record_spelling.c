/* Whole numbers and booleans as categories, spelt as the tool and the Python package spell them. */
#include <inttypes.h>
#include <stdio.h>

#include <cbandit/record.h>

cb_status cb_record_add_integer(cb_record *record, const char *name, int64_t value) {
    char digits[sizeof "-9223372036854775808"];
    (void)snprintf(digits, sizeof digits, "%" PRId64, value);
    return cb_record_add_category(record, name, digits);
}

cb_status cb_record_add_boolean(cb_record *record, const char *name, int value) {
    return cb_record_add_category(record, name, value ? "true" : "false");
}

#include "core/options.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define SPACES " \t\r\n\v\f"

enum { OPTION_NAME_CAPACITY = 64, SETTING_CAPACITY = 256 };

cb_status cb_options_create(cb_options **out) {
    CBI_REQUIRE(out);
    *out = cbi_allocate(1, sizeof **out);
    return *out ? CB_OK : CB_ERROR_MEMORY;
}

void cb_options_destroy(cb_options *options) {
    free(options);
}

static cb_status store(cb_options *options, cbi_option option, cbi_option_value value) {
    cbi_option_put(options, option, value);
    return CB_OK;
}

static cb_status refuse(const cbi_option_entry *entry, const char *value) {
    const char *form = entry->type == CB_OPTION_REAL      ? "a number from"
                       : entry->type == CB_OPTION_INTEGER ? "a whole number from"
                                                          : "one of";
    return CBI_FAIL(CB_ERROR_OPTION, "option %s is \"%.64s\"; it must be %s %s", entry->name, value,
                    form, entry->allowed);
}

cb_status cb_options_set_real(cb_options *options, const char *name, double value) {
    CBI_REQUIRE(options);
    cbi_option option;
    CBI_TRY(cbi_option_find(name, &option));
    const cbi_option_entry *entry = cbi_option_entry_of(option);
    if (entry->type == CB_OPTION_REAL && value >= entry->low.real && value <= entry->high.real) {
        return store(options, option, (cbi_option_value){.real = value});
    }
    char text[32];
    (void)snprintf(text, sizeof text, entry->type == CB_OPTION_REAL ? "%.15g" : "%#g", value);
    return refuse(entry, text);
}

cb_status cb_options_set_integer(cb_options *options, const char *name, uint64_t value) {
    CBI_REQUIRE(options);
    cbi_option option;
    CBI_TRY(cbi_option_find(name, &option));
    const cbi_option_entry *entry = cbi_option_entry_of(option);
    if (entry->type == CB_OPTION_REAL) {
        return cb_options_set_real(options, name, (double)value);
    }
    if (entry->type == CB_OPTION_INTEGER && value >= entry->low.integer &&
        value <= entry->high.integer) {
        return store(options, option, (cbi_option_value){.integer = value});
    }
    char text[32];
    (void)snprintf(text, sizeof text, "%llu", (unsigned long long)value);
    return refuse(entry, text);
}

cb_status cb_options_set_word(cb_options *options, const char *name, const char *value) {
    CBI_REQUIRE(options);
    CBI_REQUIRE(value);
    cbi_option option;
    CBI_TRY(cbi_option_find(name, &option));
    const cbi_option_entry *entry = cbi_option_entry_of(option);
    for (uint64_t i = 0; i < CBI_MAX_WORDS && entry->words[i]; i++) {
        if (strcmp(value, entry->words[i]) == 0) {
            return store(options, option, (cbi_option_value){.integer = i});
        }
    }
    return refuse(entry, value);
}

static cb_status set_from_text(cb_options *options, const char *name, const char *value) {
    cbi_option option;
    CBI_TRY(cbi_option_find(name, &option));
    const cbi_option_entry *entry = cbi_option_entry_of(option);
    if (entry->type == CB_OPTION_WORD) {
        return cb_options_set_word(options, name, value);
    }
    char *end = NULL;
    if (entry->type == CB_OPTION_INTEGER && value[0] >= '0' && value[0] <= '9') {
        int hosts_errno = errno;
        errno = 0;
        uint64_t integer = strtoull(value, &end, 10);
        bool fits = errno == 0;
        errno = hosts_errno;
        if (*end == '\0' && fits) {
            return cb_options_set_integer(options, name, integer);
        }
    }
    double real = strtod(value, &end);
    if (end == value || *end != '\0') {
        return refuse(entry, value);
    }
    if (entry->type == CB_OPTION_REAL) {
        return cb_options_set_real(options, name, real);
    }
    /* A whole number may be written as 1e6, where a double holds it exactly. */
    bool whole = real >= 0 && real < 0x1p53 && real == (double)(uint64_t)real;
    return whole ? cb_options_set_integer(options, name, (uint64_t)real) : refuse(entry, value);
}

static cb_status parse_settings(cb_options *options, const char *text) {
    for (text += strspn(text, SPACES); *text; text += strspn(text, SPACES)) {
        size_t length = strcspn(text, SPACES);
        if (length >= SETTING_CAPACITY) {
            return CBI_FAIL(CB_ERROR_OPTION, "the setting \"%.32s...\" is longer than %d bytes",
                            text, SETTING_CAPACITY - 1);
        }
        char setting[SETTING_CAPACITY];
        memcpy(setting, text, length);
        setting[length] = '\0';
        char *equals = strchr(setting, '=');
        if (!equals) {
            return CBI_FAIL(
                CB_ERROR_OPTION,
                "\"%s\" is not a setting; write name=value, with no spaces around =", setting);
        }
        *equals = '\0';
        CBI_TRY(set_from_text(options, setting, equals + 1));
        text += length;
    }
    return CB_OK;
}

cb_status cb_options_parse(cb_options *options, const char *text) {
    CBI_REQUIRE(options);
    CBI_REQUIRE(text);
    /* uselocale touches this thread only, and only until it is put back. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        return CBI_FAIL(CB_ERROR_MEMORY, "out of memory for the C locale");
    }
    locale_t host = uselocale(plain);
    cb_options parsed = *options;
    cb_status status = parse_settings(&parsed, text);
    uselocale(host);
    freelocale(plain);
    if (status == CB_OK) {
        *options = parsed;
    }
    return status;
}

double cbi_option_real_or(const cb_options *options, cbi_option option, double fallback) {
    return cbi_option_is_set(options, option) ? options->values[option].real : fallback;
}

uint64_t cbi_option_integer_or(const cb_options *options, cbi_option option, uint64_t fallback) {
    return cbi_option_is_set(options, option) ? options->values[option].integer : fallback;
}

double cbi_option_real(const cb_options *options, cbi_option option) {
    return cbi_option_real_or(options, option, cbi_option_entry_of(option)->fallback.real);
}

uint64_t cbi_option_integer(const cb_options *options, cbi_option option) {
    return cbi_option_integer_or(options, option, cbi_option_entry_of(option)->fallback.integer);
}

static const char *first_name(cbi_option_set set) {
    return cb_option_name((size_t)__builtin_ctzll(set));
}

cb_status cbi_options_check(const cb_options *options, cbi_option_set taken, const char *user) {
    cbi_option_set stray = options ? options->chosen & ~taken : 0;
    if (!stray) {
        return CB_OK;
    }
    char list[768] = "";
    for (cbi_option_set left = taken; left; left &= left - 1) {
        size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%s", used ? ", " : "", first_name(left));
    }
    return CBI_FAIL(CB_ERROR_OPTION, "%s does not use option %s; it takes %s", user,
                    first_name(stray), list);
}

cb_status cbi_options_forbid(const cb_options *options, cbi_option_set unused, const char *when) {
    cbi_option_set stray = options ? options->chosen & unused : 0;
    return stray ? CBI_FAIL(CB_ERROR_OPTION, "option %s is not used %s", first_name(stray), when)
                 : CB_OK;
}

static void write_setting(cbi_archive *archive, cbi_option option, cbi_option_value value) {
    const cbi_option_entry *entry = cbi_option_entry_of(option);
    cbi_archive_name(archive, (char *)entry->name, OPTION_NAME_CAPACITY);
    if (entry->type == CB_OPTION_WORD) {
        cbi_archive_name(archive, (char *)entry->words[value.integer], OPTION_NAME_CAPACITY);
    } else {
        cbi_archive_u64(archive, &value.integer); /* or a real's bits */
    }
}

/* Through the public setters, so that a saved value is checked like any other. */
static cb_status read_setting(cbi_archive *archive, cb_options *options) {
    char name[OPTION_NAME_CAPACITY], word[OPTION_NAME_CAPACITY];
    cbi_option option;
    cbi_archive_name(archive, name, sizeof name);
    CBI_TRY(archive->status);
    CBI_TRY(cbi_option_find(name, &option));
    cb_option_type type = cbi_option_entry_of(option)->type;
    if (type == CB_OPTION_WORD) {
        cbi_archive_name(archive, word, sizeof word);
        CBI_TRY(archive->status);
        return cb_options_set_word(options, name, word);
    }
    cbi_option_value value = {0};
    cbi_archive_u64(archive, &value.integer);
    CBI_TRY(archive->status);
    return type == CB_OPTION_REAL ? cb_options_set_real(options, name, value.real)
                                  : cb_options_set_integer(options, name, value.integer);
}

void cbi_options_transfer(cbi_archive *archive, cb_options *options) {
    size_t count = (size_t)__builtin_popcountll(options->chosen);
    cbi_archive_size(archive, &count, CBI_OPT_COUNT, "option count");
    for (size_t i = 0; i < count && cbi_archive_loading(archive); i++) {
        cbi_archive_try(archive, read_setting(archive, options));
    }
    for (int i = 0; i < CBI_OPT_COUNT && !archive->reading; i++) {
        if (cbi_option_is_set(options, (cbi_option)i)) {
            write_setting(archive, (cbi_option)i, options->values[i]);
        }
    }
}

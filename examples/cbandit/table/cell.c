#include "table/cell.h"

#include <string.h>

#include <glib.h>

enum { LONGEST_NUMBER = 400, MINUS_SIGN = 0x2212, CURLY_APOSTROPHE = 0x2019 };

static bool is_one_of(const char *text, const char *const *spellings) {
    if (g_ascii_isdigit(*text)) {
        return false;
    }
    for (; *spellings; spellings++) {
        /* The first letters, whatever their case, rule nearly every spelling out. */
        if ((*text | 0x20) == (**spellings | 0x20) && g_ascii_strcasecmp(text, *spellings) == 0) {
            return true;
        }
    }
    return false;
}

bool cell_is_missing(const char *text) {
    static const char *const spellings[] = {"",     "?",   "NA",   "N/A",  "n.a.", "#N/A",
                                            "<NA>", "NaN", "-nan", "NULL", "\\N",  NULL};
    return is_one_of(text, spellings);
}

bool cell_is_missing_number(const char *text) {
    static const char *const spellings[] = {"-",    "--",  "–",       "—",       ".", "..",
                                            "none", "nil", "missing", "unknown", NULL};
    return cell_is_missing(text) || is_one_of(text, spellings);
}

const char *cell_spelling(const char *text, char buffer[SPELLING_BYTES]) {
    static const char *const truths[] = {"true", "false", NULL};
    if (is_one_of(text, truths)) {
        return truths[g_ascii_tolower(*text) == 'f'];
    }
    size_t sign = *text == '-';
    size_t whole = sign + strspn(text + sign, "0123456789");
    if (whole == sign || whole >= SPELLING_BYTES || (text[whole] != '.' && text[whole] != ',')) {
        return text;
    }
    /* Three zeros stay, since 1.000 may be a thousand. */
    size_t zeros = strspn(text + whole + 1, "0");
    if (zeros == 0 || zeros == 3 || text[whole + 1 + zeros]) {
        return text;
    }
    g_strlcpy(buffer, text, whole + 1);
    return buffer;
}

/* Copies a number's meaning from the user's spelling into C's. */
typedef struct scan {
    const char *at;
    char *out;
} scan;

static bool skip(scan *self, gunichar character) {
    bool found = g_utf8_get_char(self->at) == character;
    self->at = found ? g_utf8_next_char(self->at) : self->at;
    return found;
}

static void skip_currency_and_spaces(scan *self) {
    while (*self->at && !g_ascii_isdigit(*self->at)) {
        gunichar character = g_utf8_get_char(self->at);
        if (g_unichar_type(character) != G_UNICODE_CURRENCY_SYMBOL &&
            !g_unichar_isspace(character)) {
            return;
        }
        self->at = g_utf8_next_char(self->at);
    }
}

static bool copy_sign(scan *self) {
    if (skip(self, '-') || skip(self, MINUS_SIGN)) {
        *self->out++ = '-';
        return true;
    }
    return skip(self, '+');
}

static size_t copy_digits(scan *self) {
    size_t count = 0;
    for (; g_ascii_isdigit(*self->at); count++) {
        *self->out++ = *self->at++;
    }
    return count;
}

/* Groups of exactly three digits, each after the same separator. */
static void copy_thousands(scan *self, char mark) {
    gunichar separator = g_utf8_get_char(self->at);
    if (separator != (mark == '.' ? ',' : '.') && separator != '\'' &&
        separator != CURLY_APOSTROPHE && g_unichar_type(separator) != G_UNICODE_SPACE_SEPARATOR) {
        return;
    }
    while (g_utf8_get_char(self->at) == separator &&
           strspn(g_utf8_next_char(self->at), "0123456789") == 3) {
        skip(self, separator);
        copy_digits(self);
    }
}

static bool copy_magnitude(scan *self, char mark) {
    bool leading_zero = *self->at == '0';
    size_t digits = copy_digits(self);
    if (*self->at && digits >= 1 && digits <= 3 && !leading_zero) {
        copy_thousands(self, mark);
    }
    if (skip(self, (gunichar)mark)) {
        *self->out++ = '.';
        digits += copy_digits(self);
    }
    if (digits > 0 && (skip(self, 'e') || skip(self, 'E'))) {
        *self->out++ = 'e';
        copy_sign(self);
        return copy_digits(self) > 0;
    }
    return digits > 0;
}

bool cell_number(const char *text, char mark, double *value) {
    if (strlen(text) > LONGEST_NUMBER) {
        return false;
    }
    char plain[LONGEST_NUMBER + sizeof "e-2"];
    scan self = {text, plain};
    bool bracketed = skip(&self, '(');
    bool has_sign = bracketed || copy_sign(&self);
    skip_currency_and_spaces(&self);
    if (!has_sign) {
        has_sign = copy_sign(&self);
    }
    if (!copy_magnitude(&self, mark)) {
        return false;
    }
    skip_currency_and_spaces(&self);
    /* As an exponent, so that 7% and 0.07 are the same double. */
    bool percent = !memchr(plain, 'e', (size_t)(self.out - plain)) && skip(&self, '%');
    /* As ledgers print it. */
    bool minus_after = !has_sign && (skip(&self, '-') || skip(&self, MINUS_SIGN));
    if ((bracketed && !skip(&self, ')')) || *self.at) {
        return false;
    }
    g_strlcpy(self.out, percent ? "e-2" : "", sizeof "e-2");
    *value = (bracketed || minus_after ? -1 : 1) * g_ascii_strtod(plain, NULL);
    return true;
}

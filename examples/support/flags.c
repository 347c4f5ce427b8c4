#include "support/flags.h"

#include <argp.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/output.h"
#include "support/program.h"

enum { KEY_HELP = 'h', KEY_VERSION = 'V', KEY_FIRST_FLAG = 256 };

typedef struct parser {
    const command_line *line;
    GArray *options;  /* of struct argp_option */
    GPtrArray *flags; /* by key */
    GStringChunk *texts;
    size_t operand_count;
} parser;

static const char *help_with_default(parser *self, const flag *item) {
    g_autoptr(GString) help = g_string_new(item->help);
    if (item->count && *item->count > 0) {
        g_string_append_printf(help, " (default: %zu)", *item->count);
    } else if (item->seed) {
        g_string_append_printf(help, " (default: %" G_GUINT64_FORMAT ")", *item->seed);
    } else if (item->real && isfinite(*item->real)) {
        g_string_append_printf(help, " (default: %g)", *item->real);
    } else if (item->text && *item->text && **item->text) {
        g_string_append_printf(help, " (default: %s)", *item->text);
    }
    return g_string_chunk_insert(self->texts, help->str);
}

static void add_flags(parser *self, const flag *flags) {
    for (const flag *item = flags; item && (item->name || item->more); item++) {
        struct argp_option option = {.name = item->name,
                                     .key = item->more ? 0 : KEY_FIRST_FLAG + (int)self->flags->len,
                                     .arg = item->value_name,
                                     .doc = help_with_default(self, item)};
        g_array_append_val(self->options, option);
        if (item->alias) {
            option = (struct argp_option){item->alias, option.key,
                                          .flags = OPTION_ALIAS | OPTION_HIDDEN};
            g_array_append_val(self->options, option);
        }
        g_ptr_array_add(self->flags, (void *)item);
        add_flags(self, item->more);
    }
}

static uint64_t whole_number(struct argp_state *state, const flag *item, const char *value,
                             guint64 least, guint64 most) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(value, 10, least, most, &number, NULL)) {
        argp_error(state,
                   "--%s is \"%s\"; it takes a whole number from %" G_GUINT64_FORMAT
                   " to %" G_GUINT64_FORMAT,
                   item->name, value, least, most);
    }
    return number;
}

static void store(struct argp_state *state, const flag *item, const char *value) {
    if (item->on) {
        *item->on = true;
    } else if (item->count) {
        *item->count = whole_number(state, item, value, 1, MAX_COUNT);
    } else if (item->seed) {
        *item->seed = whole_number(state, item, value, 0, UINT64_MAX);
    } else if (item->real) {
        char *end = NULL;
        *item->real = g_ascii_strtod(value, &end);
        if (end == value || *end || !isfinite(*item->real)) {
            argp_error(state, "--%s is \"%s\"; it takes a number such as 0.5", item->name, value);
        }
    } else if (item->text) {
        *item->text = value;
    } else if (item->list->count < MAX_REPEATS) {
        item->list->words[item->list->count++] = value;
    } else {
        argp_error(state, "--%s may be given at most %d times", item->name, MAX_REPEATS);
    }
}

static error_t take(int key, char *value, struct argp_state *state) {
    parser *self = state->input;
    const command_line *line = self->line;
    if (key == KEY_HELP) {
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP & ~(unsigned)ARGP_HELP_EXIT_OK);
        if (line->more_help) {
            line->more_help();
        }
        output_close(stdout, "-");
        exit(EXIT_SUCCESS);
    } else if (key == KEY_VERSION) {
        printf("cbandit %s\n", cb_version());
        output_close(stdout, "-");
        exit(EXIT_SUCCESS);
    } else if (key == ARGP_KEY_ARG && self->operand_count < line->most) {
        line->operands[self->operand_count++] = value;
    } else if (key == ARGP_KEY_ARG) {
        argp_error(state, "\"%s\" is one argument too many", value);
    } else if (key == ARGP_KEY_END && self->operand_count < line->least) {
        argp_error(state, "expected %.*s", (int)strcspn(line->operand_names, "\n"),
                   line->operand_names);
    } else if (key >= KEY_FIRST_FLAG && key < KEY_FIRST_FLAG + (int)self->flags->len) {
        store(state, g_ptr_array_index(self->flags, key - KEY_FIRST_FLAG), value);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

size_t parse_command_line(int argc, char **argv, const command_line *line) {
    static const struct argp_option standard[] = {
        {.name = "help", .key = KEY_HELP, .doc = "Show this help", .group = -1},
        {.name = "usage", .flags = OPTION_ALIAS | OPTION_HIDDEN},
        {.name = "version", .key = KEY_VERSION, .doc = "Show the version", .group = -1},
    };
    g_autofree char *name = g_path_get_basename(argv[0]);
    g_set_prgname(name);
    fail_gently();

    parser self = {.line = line,
                   .options = g_array_new(TRUE, TRUE, sizeof(struct argp_option)),
                   .flags = g_ptr_array_new(),
                   .texts = g_string_chunk_new(1024)};
    add_flags(&self, line->flags);
    g_array_append_vals(self.options, standard, G_N_ELEMENTS(standard));
    const struct argp argp = {.options = (void *)self.options->data,
                              .parser = take,
                              .args_doc = line->operand_names,
                              .doc = line->summary};
    argp_err_exit_status = 2;
    if (argp_parse(&argp, argc, argv, ARGP_NO_HELP, NULL, &self) != 0) {
        die("cannot read the command line");
    }
    g_array_unref(self.options);
    g_ptr_array_unref(self.flags);
    g_string_chunk_free(self.texts);
    return self.operand_count;
}

void parse_flags(int argc, char **argv, const char *summary, const flag *flags) {
    parse_command_line(argc, argv, &(command_line){.summary = summary, .flags = flags});
}

bool word_list_has(const word_list *list, const char *word) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->words[i], word) == 0) {
            return true;
        }
    }
    return false;
}

/* The lines of a UTF-8 file, plain or in gzip, read a block at a time. */
#ifndef CBANDIT_TOOL_INPUT_H
#define CBANDIT_TOOL_INPUT_H

#include <stdio.h>
#include <sys/types.h>

#include "support/program.h"

enum { MAX_LINE_BYTES = 1 << 26 };

typedef struct text_input {
    char *name;   /* for messages */
    size_t line;  /* the last that was read, from 1 */
    size_t bytes; /* of text so far */
    bool ascii;   /* whether that line is */
    bool gzip;
    bool may_be_cut; /* set by a reader that deals with a last line that stops anywhere */
    struct byte_source *source;
    size_t file_size; /* 0 for a pipe */
    off_t file_start; /* standard input may start part of the way into a file */
    FILE *spool;      /* what a pipe has given, if it must be read again */
    GString *block;
    size_t at; /* in the block */
    bool drained;
} text_input;

/* These return NULL on failure. The path "-" is standard input. Only an input opened with `twice`
 * can be rewound. */
text_input *input_open(const char *path, bool twice, failure *why);
text_input *input_of_bytes(const char *name, const char *bytes, size_t size, failure *why);
void input_close(text_input *self);

/* A copy of the first lines, for guessing the format before any is read. It is valid UTF-8. */
char *input_head(const text_input *self);

/* *text is the next line without its ending, or NULL at the end. The caller may change it, and it
 * lasts until the next call. */
bool input_line(text_input *self, char **text, size_t *length, failure *why);
bool input_ended(const text_input *self);
bool input_has_only_blanks_left(const text_input *self);

bool input_rewind(text_input *self, failure *why);

void input_show_progress(const text_input *self, const char *label);

#endif

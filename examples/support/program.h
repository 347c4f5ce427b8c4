/* Messages, the clock and the progress line. Arrays come from GLib's g_new, and go to g_free. */
#ifndef SUPPORT_PROGRAM_H
#define SUPPORT_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

#include <cbandit.h>
#include <glib.h>

/* Prints "program: message" to standard error; die then exits with status 1. */
void remark(const char *format, ...) G_GNUC_PRINTF(1, 2);
_Noreturn void die(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Makes a lack of memory and a limit on file sizes plain errors, where they would abort. */
void fail_gently(void);

/* Dies with the library's message unless the call succeeded. */
void must(cb_status status);

/* A zeroed array for a g_autofree variable. With g_new itself, clang-tidy 14 overlooks the clean-up
 * and reports a leak. */
#define scratch_array(type, count) ((type *)allocate_zeros((count), sizeof(type)))
void *allocate_zeros(size_t count, size_t size);

/* The calling thread's CPU time, which other programs on the machine hardly disturb. */
double cpu_seconds(void);

/* A bar on standard error, redrawn ten times a second if that is a terminal. It is wiped when
 * done reaches total or the label is NULL, and before any message. */
void progress(const char *label, size_t done, size_t total);

/* A copy of a user's text with spaces for its control characters, to show on one line. */
char *printable(const char *text);

/* Why a function that must not die, such as a parser, failed. */
typedef struct failure {
    char text[1024];
} failure;

/* Sets the text and returns false. */
bool failed(failure *why, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

#endif

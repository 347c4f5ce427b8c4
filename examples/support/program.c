#include "support/program.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static bool progress_shown;

static void wipe_progress(void) {
    if (progress_shown) {
        fputs("\r\033[K", stderr);
        progress_shown = false;
    }
}

void progress(const char *label, size_t done, size_t total) {
    static gint64 next_draw;
    if (!label || done >= total) {
        wipe_progress();
        return;
    }
    gint64 now = g_get_monotonic_time();
    if (now < next_draw) {
        return;
    }
    next_draw = now + G_USEC_PER_SEC / 10;
    if (isatty(STDERR_FILENO)) {
        static const char bar[] = "==============================";
        const size_t width = sizeof bar - 1;
        fprintf(stderr, "\r%.30s [%-*.*s] %zu%%\033[K", label, (int)width,
                (int)(width * done / total), bar, 100 * done / total);
        progress_shown = true;
    }
}

char *printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool noncharacter = (character & 0xFFFE) == 0xFFFE || character - 0xFDD0 < 32;
        g_string_append_unichar(shown,
                                g_unichar_iscntrl(character) || noncharacter ? ' ' : character);
    }
    return g_string_free(shown, FALSE);
}

static G_GNUC_PRINTF(1, 0) void say(const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *shown = printable(text);
    wipe_progress();
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", g_get_prgname() ? g_get_prgname() : "cbandit", shown);
}

void remark(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    /* No exit handlers: a leak checker would report what the interrupted work still holds. */
    _Exit(EXIT_FAILURE);
}

/* GLib reports a failed allocation as a fatal message. Nothing here may allocate. */
static void die_of_glib(const char *domain, GLogLevelFlags level, const char *message, void *user) {
    (void)domain;
    (void)level;
    (void)user;
    const char *cause = strstr(message, "failed to allocate");
    wipe_progress();
    fprintf(stderr, "%s: %s%s\n", g_get_prgname(), cause ? "out of memory: " : "",
            cause ? cause : message);
    _Exit(EXIT_FAILURE);
}

void fail_gently(void) {
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, die_of_glib, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

void must(cb_status status) {
    if (status != CB_OK) {
        die("%s", cb_last_error());
    }
}

bool failed(failure *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return false;
}

void *allocate_zeros(size_t count, size_t size) {
    return g_malloc0_n(count, size);
}

double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

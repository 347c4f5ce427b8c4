#include "support/plot.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "support/output.h"
#include "support/program.h"

enum { PANEL_WIDTH = 480, LONE_PANEL_WIDTH = 760, PANEL_HEIGHT = 380, TITLE_HEIGHT = 30 };

/* Okabe and Ito's colours, which stay apart for colour-blind readers, then three more. */
static const char *const colours[] = {"#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00",
                                      "#56B4E9", "#000000", "#888888", "#882255", "#999933"};

struct plot {
    char *title;
    size_t columns, panel_count, block_count;
    GString *data;     /* gnuplot's named blocks */
    GString *commands; /* ends inside the latest panel's plot command */
    plot_panel panel;  /* the latest, for its ranges */
    size_t layer_count, line_count;
};

/* Gnuplot lets "&#x" and "]]>" through to the SVG, which they break. So it is given noncharacters
 * in their place, which are replaced in its picture. */
#define FOR_AMPERSAND "\xEF\xB7\x90"
#define FOR_CLOSING "\xEF\xB7\x91"

/* All but letters and digits go as octal escapes, which gnuplot reads only after it has looked
 * for quotes, backquotes and macros. */
static void append_text(GString *script, const char *before, const char *text, const char *after) {
    g_autofree char *shown = printable(text ? text : "");
    g_string_append_printf(script, "%s\"", before);
    for (const char *at = shown; *at; at++) {
        if (*at == '&' || (*at == '>' && at > shown && at[-1] == ']')) {
            g_string_append(script, *at == '&' ? FOR_AMPERSAND : FOR_CLOSING);
        } else if (g_ascii_isalnum(*at) || (unsigned char)*at > 127) {
            g_string_append_c(script, *at);
        } else {
            g_string_append_printf(script, "\\%04o", (unsigned)*at);
        }
    }
    g_string_append_printf(script, "\"%s", after);
}

static void append_axis(GString *script, char axis, bool logarithmic, double min, double max) {
    g_string_append_printf(script, "%s logscale %c\n", logarithmic ? "set" : "unset", axis);
    if (min != max) {
        g_string_append_printf(script, "set %crange [%.17g:%.17g]\n", axis, min, max);
    } else {
        g_string_append_printf(script, "set %crange [*:*] %s\n", axis,
                               axis == 'x' ? "noextend" : "");
    }
}

void plot_check(const char *path) {
    check_outputs(&path, 1, NULL, 0);
    const char *ending = strrchr(path, '.');
    if (ending && !strchr(ending, '/') && g_ascii_strcasecmp(ending, ".svg") != 0) {
        die("plots are written as SVG, so %s should end in .svg", path);
    }
    g_autofree char *program = g_find_program_in_path("gnuplot");
    if (!program) {
        die("plots need gnuplot, which is not installed (on Debian: apt install gnuplot-nox)");
    }
}

plot *plot_create(const char *title, size_t columns) {
    plot *figure = g_new0(plot, 1);
    figure->title = g_strdup(title);
    figure->columns = MAX(columns, 1);
    figure->data = g_string_new(NULL);
    figure->commands = g_string_new(NULL);
    return figure;
}

void plot_add_panel(plot *figure, plot_panel panel) {
    static const char *const keys[] = {
        [KEY_TOP_LEFT] = "inside top left vertical",
        [KEY_TOP_RIGHT] = "inside top right vertical",
        [KEY_BOTTOM_LEFT] = "inside bottom left vertical",
        [KEY_BOTTOM_RIGHT] = "inside bottom right vertical",
        [KEY_BESIDE] = "rmargin top vertical",
        [KEY_BELOW] = "bmargin center horizontal",
        [KEY_NONE] = "off",
    };
    GString *script = figure->commands;
    append_text(script, "\nset title ", panel.title, "\n");
    append_text(script, "set xlabel ", panel.x_label, "\n");
    append_text(script, "set ylabel ", panel.y_label, "\n");
    append_axis(script, 'x', panel.log_x, panel.x_min, panel.x_max);
    append_axis(script, 'y', panel.log_y, panel.y_min, panel.y_max);
    g_string_append_printf(script, "set key %s\nplot ", keys[panel.key]);
    figure->panel = panel;
    figure->panel_count++;
    figure->layer_count = 0;
    figure->line_count = 0;
}

/* Opens a clause of the plot command, on the latest block of data. */
static GString *add_layer(plot *figure) {
    g_string_append_printf(figure->commands, "%s$block%zu ", figure->layer_count ? ", " : "",
                           figure->block_count);
    figure->layer_count++;
    return figure->commands;
}

void plot_add_line(plot *figure, plot_line line) {
    static const char *const styles[] = {
        [STYLE_SOLID] = "lines linewidth 2",
        [STYLE_DASHED] = "lines linewidth 1.5 dashtype (8,6)",
        [STYLE_MARKED] = "linespoints linewidth 2 pointtype 7 pointsize 0.6",
        [STYLE_POINTS] = "points pointtype 7 pointsize 0.6",
    };
    bool banded = line.low && line.high;
    g_string_append_printf(figure->data, "$block%zu << END\n", ++figure->block_count);
    for (size_t i = 0; i < line.count; i++) {
        if (isfinite(line.x[i]) && isfinite(line.y[i])) {
            g_string_append_printf(figure->data, "%.9g %.9g %.9g %.9g", line.x[i], line.y[i],
                                   (banded ? line.low : line.y)[i],
                                   (banded ? line.high : line.y)[i]);
        }
        g_string_append_c(figure->data, '\n');
    }
    g_string_append(figure->data, "END\n");

    figure->line_count++;
    size_t number = line.colour ? line.colour : figure->line_count;
    const char *colour = colours[(number - 1) % G_N_ELEMENTS(colours)];
    if (banded) {
        g_string_append_printf(add_layer(figure),
                               "using 1:3:4 with filledcurves fillcolor rgb '%s' "
                               "fillstyle transparent solid 0.18 noborder notitle",
                               colour);
    }
    g_string_append_printf(
        add_layer(figure), "using 1:2 with %s linecolor rgb '%s'",
        styles[line.style == STYLE_SOLID && line.count == 1 ? STYLE_MARKED : line.style], colour);
    append_text(figure->commands, " title ", line.name, "");
}

void plot_add_map(plot *figure, plot_map map) {
    const plot_panel *panel = &figure->panel;
    double width = (panel->x_max - panel->x_min) / (double)map.columns;
    double height = (panel->y_max - panel->y_min) / (double)map.rows;
    g_string_append_printf(figure->data, "$block%zu << END\n", ++figure->block_count);
    for (size_t row = 0; row < map.rows; row++) {
        for (size_t column = 0; column < map.columns; column++) {
            g_string_append_printf(figure->data, "%.9g %.9g %.6g\n",
                                   panel->x_min + ((double)column + 0.5) * width,
                                   panel->y_min + ((double)row + 0.5) * height,
                                   map.values[row * map.columns + column]);
        }
    }
    g_string_append(figure->data, "END\n");

    /* The label must be set before the plot command that is still open. */
    g_autoptr(GString) label = g_string_new(NULL);
    append_text(label, "\nset cblabel ", map.label, "");
    GString *script = figure->commands;
    g_string_insert(script, strrchr(script->str, '\n') - script->str, label->str);
    g_string_append(add_layer(figure), "using 1:2:3 with image notitle");
}

static char *whole_script(const plot *figure) {
    size_t columns = MAX(MIN(figure->columns, figure->panel_count), 1);
    size_t rows = (figure->panel_count + columns - 1) / columns;
    GString *script = g_string_new("set encoding utf8\n");
    g_string_append_printf(
        script,
        "set terminal svg size %zu,%zu noenhanced font 'sans-serif,13' background 'white'\n",
        columns == 1 ? LONE_PANEL_WIDTH : columns * PANEL_WIDTH,
        rows * PANEL_HEIGHT + (figure->title ? TITLE_HEIGHT : 0));
    g_string_append(script, "set border 3 linecolor rgb '#444444'\n"
                            "set tics nomirror out scale 0.6,0.3\n"
                            "set format '%g'\n"
                            "set grid linetype 1 linecolor rgb '#e6e6e6'\n"
                            "set key Left reverse samplen 2\n"
                            "set palette defined (0 '#ffffe5', 1 '#a1dab4', 2 '#41b6c4')\n");
    g_string_append_printf(script, "%sset multiplot layout %zu,%zu", figure->data->str, rows,
                           columns);
    if (figure->title) {
        append_text(script, " title ", figure->title, " font ',15'");
    }
    g_string_append_printf(script, "%s\nunset multiplot\n", figure->commands->str);
    return g_string_free(script, FALSE);
}

/* Gnuplot never sees the output's path: its picture comes back through a pipe. */
static char *run_gnuplot(const char *script) {
    GError *error = NULL;
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("cbandit-XXXXXX.gp", &path, &error);
    if (descriptor < 0) {
        die("cannot write gnuplot's script: %s", error->message);
    }
    close(descriptor);
    char *command[] = {"gnuplot", "--default-settings", path, NULL};
    char *picture = NULL;
    g_autofree char *complaints = NULL;
    int status = 0;
    bool drawn = g_file_set_contents(path, script, -1, &error) &&
                 g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &picture,
                              &complaints, &status, &error);
    unlink(path);
    if (!drawn || status != 0) {
        die("gnuplot failed: %s", drawn ? g_strstrip(complaints) : error->message);
    }
    return picture;
}

void plot_save(plot *figure, const char *path) {
    g_autofree char *script = whole_script(figure);
    g_autofree char *drawn = run_gnuplot(script);
    g_autoptr(GString) picture = g_string_new(drawn);
    g_string_replace(picture, FOR_AMPERSAND, "&amp;", 0);
    g_string_replace(picture, FOR_CLOSING, "&gt;", 0);
    FILE *file = output_open(path);
    fputs(picture->str, file);
    output_close(file, path);
    g_string_free(figure->data, TRUE);
    g_string_free(figure->commands, TRUE);
    g_free(figure->title);
    g_free(figure);
}

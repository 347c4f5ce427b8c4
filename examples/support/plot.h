/* SVG plots through gnuplot. Data and texts are copied, and texts are shown as they are.
 *
 *     plot *figure = plot_create("Regret", 2);
 *     plot_add_panel(figure, (plot_panel){.x_label = "round", .log_y = true});
 *     plot_add_line(figure, (plot_line){.name = "ekucb", .count = count, .x = x, .y = y});
 *     plot_save(figure, "regret.svg");
 */
#ifndef SUPPORT_PLOT_H
#define SUPPORT_PLOT_H

#include <stdbool.h>
#include <stddef.h>

typedef struct plot plot;

typedef enum plot_key {
    KEY_TOP_LEFT,
    KEY_TOP_RIGHT,
    KEY_BOTTOM_LEFT,
    KEY_BOTTOM_RIGHT,
    KEY_BESIDE,
    KEY_BELOW,
    KEY_NONE
} plot_key;

typedef struct plot_panel {
    const char *title, *x_label, *y_label; /* each may be NULL */
    bool log_x, log_y;
    double x_min, x_max, y_min, y_max; /* an axis whose two ends are equal fits the data */
    plot_key key;
} plot_panel;

typedef enum plot_style { STYLE_SOLID, STYLE_DASHED, STYLE_MARKED, STYLE_POINTS } plot_style;

/* Points that are not finite leave a gap. */
typedef struct plot_line {
    const char *name; /* NULL keeps it out of the key */
    size_t count;
    const double *x, *y;
    const double *low, *high; /* a band around the line, or NULL */
    plot_style style;
    size_t colour; /* from 1; 0 takes the line's place in its panel */
} plot_line;

/* A heat map of equal cells that fill the panel's two ranges, which must be set. */
typedef struct plot_map {
    const char *label;
    size_t rows, columns;
    const double *values; /* rows x columns; the first row lies at y_min */
} plot_map;

/* For use before long work: dies unless the path can be written and gnuplot is installed. */
void plot_check(const char *path);

/* Panels fill rows of `columns`. The title may be NULL. */
plot *plot_create(const char *title, size_t columns);
void plot_add_panel(plot *figure, plot_panel panel);

/* These draw in the latest panel, each over those before. */
void plot_add_line(plot *figure, plot_line line);
void plot_add_map(plot *figure, plot_map map);

/* Writes the file and destroys the plot. */
void plot_save(plot *figure, const char *path);

#endif

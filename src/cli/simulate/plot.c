#include "cli/simulate/plot.h"

#include <inttypes.h>
#include <math.h>

/* In the units of the picture. */
enum {
    WIDTH = 560,
    HEIGHT = 190,
    LEFT = 48,
    RIGHT = WIDTH - 16,
    TOP = 10,
    BOTTOM = HEIGHT - 24,
    MAX_TIME_MARKS = 7,
};

typedef struct {
    GString *page;
    double duration_ms;
    double top; /* the value at TOP */
} Frame;

static double x_of(const Frame *frame, int64_t time)
{
    return LEFT + (RIGHT - LEFT) * (double)time / frame->duration_ms;
}

static double y_of(const Frame *frame, double value)
{
    return BOTTOM - (BOTTOM - TOP) * value / frame->top;
}

/* Of the layers from 0 to `last`. */
static double height_at(const Stack *stack, int last, size_t point)
{
    double sum = 0;
    for (int layer = 0; layer <= last; layer++) {
        sum += stack->layers[layer][point];
    }
    return sum;
}

double stack_peak(const Stack *stack)
{
    double peak = 0;
    for (size_t point = 0; point < stack->outcome->point_count; point++) {
        peak = fmax(peak, height_at(stack, PLOT_LAYERS - 1, point));
    }
    return peak;
}

/* The least of 1, 2, 5, 10, 20 and so on, of which five reach `peak`. */
static double round_step(double peak)
{
    double power = pow(10, floor(log10(fmax(peak / 5, 1))));
    double needed = peak / 5 / power;
    return power * (needed <= 1 ? 1 : needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

static void append_value_marks(const Frame *frame, double step, bool is_fraction)
{
    for (long mark = 0; mark <= lround(frame->top / step); mark++) {
        double value = (double)mark * step;
        double y = y_of(frame, value);
        const char *unit = is_fraction ? "%" : step >= 1e6 ? "M" : step >= 1e3 ? "k" : "";
        double divisor = is_fraction ? 0.01 : step >= 1e6 ? 1e6 : step >= 1e3 ? 1e3 : 1;
        g_string_append_printf(frame->page,
                               "<path class='grid' d='M%d %.1fH%d'/>"
                               "<text x='%d' y='%.1f' text-anchor='end'>%.0f%s</text>\n",
                               LEFT, y, RIGHT, LEFT - 6, y + 4, value / divisor,
                               mark > 0 ? unit : "");
    }
}

static void append_time_marks(const Frame *frame)
{
    static const struct {
        int64_t ms;
        const char *name;
        int64_t next; /* how many make the next unit */
    } UNITS[] = {{1, "ms", 1000},
                 {1000, "s", 60},
                 {60000, "m", 60},
                 {3600000, "h", 24},
                 {86400000, "d", INT64_MAX}};
    static const int64_t COUNTS[] = {1, 2, 5, 10, 20, 50, 100, 200, 500, 2000, 100000};
    for (size_t unit = 0; unit < G_N_ELEMENTS(UNITS); unit++) {
        for (size_t i = 0; i < G_N_ELEMENTS(COUNTS) && 2 * COUNTS[i] <= UNITS[unit].next; i++) {
            int64_t step = COUNTS[i] * UNITS[unit].ms;
            int64_t marks = (int64_t)frame->duration_ms / step;
            for (int64_t mark = 0; marks <= MAX_TIME_MARKS && mark <= marks; mark++) {
                g_string_append_printf(
                    frame->page,
                    "<text x='%.1f' y='%d' text-anchor='middle'>%" PRId64 "%s</text>\n",
                    x_of(frame, mark * step), BOTTOM + 16, mark * COUNTS[i], UNITS[unit].name);
            }
            if (marks <= MAX_TIME_MARKS) {
                return;
            }
        }
    }
}

static bool is_empty(const Stack *stack, int layer)
{
    size_t point = 0;
    while (point < stack->outcome->point_count && stack->layers[layer][point] <= 0) {
        point++;
    }
    return point == stack->outcome->point_count;
}

/* It reaches down to the axis; the lower layers are then drawn over it. */
static void append_layer(const Frame *frame, const Stack *stack, int layer)
{
    const Outcome *outcome = stack->outcome;
    g_string_append_printf(frame->page, "<path class='c%d' d='M%d %d", layer, LEFT, BOTTOM);
    for (size_t point = 0; point < outcome->point_count; point++) {
        int64_t end = MIN((int64_t)(point + 1) * outcome->step_ms, outcome->duration_ms);
        g_string_append_printf(frame->page, "V%.1fH%.1f",
                               y_of(frame, height_at(stack, layer, point)), x_of(frame, end));
    }
    g_string_append_printf(frame->page, "V%dZ'/>\n", BOTTOM);
}

void plot_append(GString *page, const Stack *stack, const Scale *scale, const char *description)
{
    /* Queues that fill different resource types can have shares that add up to more than all. */
    double step = scale->is_fraction ? 0.25 : round_step(scale->peak);
    double top = fmax(ceil(scale->peak / step - 1e-6) * step, 1);
    Frame frame = {page, (double)MAX(scale->duration_ms, 1), top};
    g_string_append_printf(page, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n", WIDTH,
                           HEIGHT, description);
    append_value_marks(&frame, step, scale->is_fraction);
    append_time_marks(&frame);
    for (int layer = PLOT_LAYERS - 1; layer >= 0; layer--) {
        if (!is_empty(stack, layer)) {
            append_layer(&frame, stack, layer);
        }
    }
    g_string_append(page, "</svg>\n");
}

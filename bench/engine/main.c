#include "stage.h"

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], "labels")) {
        bench_labels();
    } else if (argc == 2 && g_str_equal(argv[1], "preemption")) {
        bench_preemption();
    } else if (argc == 2 && g_str_equal(argv[1], "scale")) {
        bench_scale();
    } else if (argc == 2 && g_str_equal(argv[1], "simulation")) {
        bench_simulation();
    } else {
        g_printerr("usage: bench-engine labels|preemption|scale|simulation\n");
        return 2;
    }
    return 0;
}

#include "conf/programs.h"

char *conf_program_directory(const Conf *conf, GError **error)
{
    const char *configured = conf_text(conf, SETTING_NM_PROGRAM_DIR);
    if (configured[0] != '\0') {
        return g_canonicalize_filename(configured, NULL);
    }
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    return self != NULL ? g_path_get_dirname(self) : NULL;
}

/* Writes Hadoop's XML configuration files. */
#pragma once

/* A file that sets NULL-terminated `pairs` of name and value. The caller frees the text. */
char *conf_file_text(const char *const *pairs);

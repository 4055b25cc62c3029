/* A configuration directory for one test, and what loading it finds. */
#pragma once

#include "conf/conf.h"

#define PROPERTY(name, value) "<property><name>" name "</name><value>" value "</value></property>\n"
#define DOCUMENT(body) "<configuration>\n" body "</configuration>\n"

/* Its path. It is removed with its scope. */
typedef char Directory;

Directory *directory_new(void);
void directory_free(Directory *directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Directory, directory_free)

void directory_write(const Directory *directory, const char *name, const char *text);

/* Examines, for both daemons, a directory with only this yarn-site.xml. */
Conf *examine_site(const char *text);

/* Fail unless `conf` has such a finding, whose text holds `part`; or unless it has none at all. */
void assert_finding(const Conf *conf, Severity severity, const char *part);
void assert_no_findings(const Conf *conf);

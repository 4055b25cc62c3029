/*
 * A configuration directory, read and checked: the value of every row of the settings table.
 *
 * Values are checked as they are loaded, so no getter can fail; asking for a setting as another
 * type than its row's is a bug, and aborts. A Conf never changes, so any thread may read it, and
 * what a getter returns lives as long as the Conf. A refresh loads a new one.
 *
 *   settings                     the table: each setting's name, type, default and help
 *   load, tls_layers             which files are read, and in which layers
 *   file, xml_tree, xml_file     a file's bytes, its elements, and its <property> entries
 *   properties                   those in layers, with final names and ${variables}
 *   value, reader                a text as a row's type, and a finding if it is none
 *   findings                     errors and warnings, each with its file and line
 *   advice                       what to do about a failure, where a setting is the way out
 *   resources, managers,         settings that have a type, a ResourceManager's id or a script in
 *   health_scripts               their names
 *   gaps, unread, spelling       what is set, and which Weft lacks, ignores or cannot make out
 *   web, programs, exposure      what follows from several settings
 *   disclosure, writer           a configuration without its secrets, and one as a file
 */
#pragma once

#include "conf/properties.h"
#include "conf/settings.h"
#include "core/resource_types.h"

typedef struct Conf Conf;
typedef struct HealthScripts HealthScripts;

/* The directory to read: `option` (from --config), else $HADOOP_CONF_DIR, else NULL for none. */
const char *conf_choose_directory(const char *option);

/*
 * Reads core-site.xml, hdfs-site.xml, yarn-site.xml and resource-types.xml, each over the last; for
 * a ResourceManager also capacity-scheduler.xml, and for a NodeManager node-resources.xml and, if
 * it has auxiliary services, mapred-site.xml. Any file may be missing, and a NULL `directory` gives
 * the defaults. It blocks.
 *
 * Fails with ERROR_CONFIG, and a line "FILE:LINE: SETTING: cause" for each error, if a setting
 * that `roles` read is malformed or asks for something that must not be ignored.
 */
Conf *conf_load(const char *directory, Role roles, GError **error);

/* As conf_load(), from NULL-terminated `pairs` of name and value in place of files. */
Conf *conf_from_pairs(const char *const *pairs, Role roles, GError **error);

/* As conf_load(), but always gives a Conf: a bad value is a finding, and counts as not set. */
Conf *conf_examine(const char *directory, Role roles);

Conf *conf_ref(Conf *conf);
void conf_unref(Conf *conf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conf, conf_unref)

/* What loading found. After conf_load() these are warnings only, which a daemon logs. */
const Findings *conf_findings(const Conf *conf);

/* The absolute path of the directory that was read, or NULL. */
const char *conf_directory(const Conf *conf);

/* Whether a file gave the setting a value. If not, the getters give its default. */
bool conf_is_set(const Conf *conf, Setting setting);

/* What gave the setting its value, for a message about it; NULL if it has its default. */
const Property *conf_property(const Conf *conf, Setting setting);

/* Adds a finding about the setting, at the place that gave it its value, if one did. */
void conf_report(const Conf *conf, Setting setting, Findings *findings, Severity severity,
                 const char *format, ...) G_GNUC_PRINTF(5, 6);

bool conf_bool(const Conf *conf, Setting setting);
int64_t conf_int(const Conf *conf, Setting setting); /* for TYPE_INT, TYPE_LONG and TYPE_MODE */
int64_t conf_positive(const Conf *conf, Setting setting); /* 0 or less gives the default */
double conf_real(const Conf *conf, Setting setting);

/* For TYPE_TEXT, TYPE_ACL, TYPE_CHOICE and TYPE_HOST. Never NULL. */
const char *conf_text(const Conf *conf, Setting setting);

/* The items, trimmed, without empty ones, and then NULL. */
const char *const *conf_list(const Conf *conf, Setting setting);

/*
 * An address as configured: the one to call, or to advertise. Where no address of the
 * ResourceManager is configured, the host 0.0.0.0 becomes 127.0.0.1 and bind-host does not count.
 */
HostPort conf_address(const Conf *conf, Setting setting);

/* The address to listen on: conf_address(), with the daemon's bind-host if it has one. */
HostPort conf_listen_address(const Conf *conf, Setting setting);

/*
 * The cluster's ResourceManagers, in the order of yarn.resourcemanager.ha.rm-ids. Without high
 * availability there is one, whose id is "". `address` is one of the five SETTING_RM_*_ADDRESS,
 * for which these take the place of the two functions above.
 */
size_t conf_rm_count(const Conf *conf);
const char *conf_rm_id(const Conf *conf, size_t index);
HostPort conf_rm_address(const Conf *conf, size_t index, Setting address);
HostPort conf_rm_listen_address(const Conf *conf, size_t index, Setting address);

/*
 * A setting whose name is made at run time, such as hadoop.proxyuser.NAME.hosts: its text with
 * variables replaced and not trimmed, or NULL. The caller frees it.
 */
char *conf_lookup(const Conf *conf, const char *name);

typedef enum {
    TLS_SERVER,
    TLS_CLIENT,
} TlsSide;

/*
 * As conf_lookup(), with ssl-server.xml or ssl-client.xml over the other files. Those two are read
 * only where TLS is turned on, and the first only for a daemon.
 */
char *conf_lookup_tls(const Conf *conf, TlsSide side, const char *name);

/* Whether the scheduler is the Fair one. Then capacity-scheduler.xml has not been read. */
bool conf_is_fair(const Conf *conf);

/* memory-mb, vcores, and those that yarn.resource-types declares. */
const ResourceTypes *conf_resource_types(const Conf *conf);

/* The smallest and largest container. A custom type with no maximum has RESOURCE_MAX_AMOUNT. */
Resource conf_minimum_allocation(const Conf *conf);
Resource conf_maximum_allocation(const Conf *conf);

/*
 * What a NodeManager offers, from yarn.nodemanager.resource.* and yarn.nodemanager.resource-type.*.
 * Memory or vcores is -1 where the NodeManager is to work it out from the hardware.
 */
Resource conf_node_resource(const Conf *conf);

/* Those that a NodeManager is to run: see conf/health_scripts.h. */
const HealthScripts *conf_health_scripts(const Conf *conf);

/* All files but capacity-scheduler.xml, over the defaults. */
const Properties *conf_site_properties(const Conf *conf);

/* What the scheduler reads: capacity-scheduler.xml over the other files. */
const Properties *conf_scheduler_properties(const Conf *conf);

/* The path of capacity-scheduler.xml, or NULL if there is none or it was not asked for. */
const char *conf_scheduler_file(const Conf *conf);

/* The file_stamp() of capacity-scheduler.xml: from just before it was read, and, blocking, now. */
const char *conf_scheduler_stamp(const Conf *conf);
char *conf_stamp_scheduler_file(const Conf *conf);

#include "conf/tls_layers.h"

#include "conf/internal.h"
#include "conf/web.h"
#include "core/hash.h"

static bool demands(const Conf *conf, const Properties *layer)
{
    g_autoptr(Findings) unheard = findings_new();
    const SettingRow *row = setting_row(SETTING_TLS_CLIENT_CERTIFICATES);
    return reader_read(&(Reader){layer, conf->arena, unheard}, row, row->name).value.flag;
}

static const Properties *layer_for_demand(const Conf *conf)
{
    if (demands(conf, conf->site)) {
        return conf->site;
    }
    return demands(conf, conf->mapreduce) ? conf->mapreduce : conf->tls[TLS_SERVER];
}

const Properties *tls_layer_of(const Conf *conf, const SettingRow *row)
{
    if (row == setting_row(SETTING_TLS_CLIENT_CERTIFICATES)) {
        return layer_for_demand(conf);
    }
    if (g_str_has_prefix(row->name, "ssl.server.")) {
        return conf->tls[TLS_SERVER];
    }
    if (g_str_has_prefix(row->name, "ssl.client.")) {
        return conf->tls[TLS_CLIENT];
    }
    return g_str_has_prefix(row->name, "hadoop.ssl.") ? conf->site : NULL;
}

/* What the layer's own files say, or NULL if it only inherits. */
static const Property *own_property(const Conf *conf, const Properties *layer, const char *name)
{
    const Property *property = properties_find(layer, name);
    const Properties *below = layer == conf->site ? conf->defaults : conf->site;
    return property != properties_find(below, name) ? property : NULL;
}

/* What one property says, read without a report. */
typedef struct {
    Value value; /* the default, if it is blank or malformed */
    bool is_blank;
    bool is_malformed;
} Saying;

static Saying saying_of(const Conf *conf, const Properties *layer, const SettingRow *row,
                        const Property *property)
{
    g_autoptr(Findings) faults = findings_new();
    Reading reading = reader_parse(&(Reader){layer, conf->arena, faults}, row, property);
    bool is_default = reading.property == NULL;
    bool has_faults = findings_count(faults) > 0;
    return (Saying){reading.value, is_default && !has_faults, is_default && has_faults};
}

/* Why a `false` in `layer` does not do what the operator may expect, or NULL. */
static const char *remark_on_refusal(const Conf *conf, const Properties *layer)
{
    if (layer == conf->tls[TLS_CLIENT]) {
        return conf_is_https(conf) && demands(conf, conf->site)
                   ? "Weft shows no certificate when it calls; Hadoop would heed the site's files"
                   : NULL;
    }
    return conf_bool(conf, SETTING_SHUFFLE_TLS) && conf_bool(conf, SETTING_TLS_CLIENT_CERTIFICATES)
               ? "the shuffle passes this value over, since another file demands a certificate"
               : NULL;
}

static void check_demand(const Conf *conf, const Properties *layer, const Property *demand)
{
    Saying said = saying_of(conf, layer, setting_row(SETTING_TLS_CLIENT_CERTIFICATES), demand);
    const char *remark = NULL;
    if (said.is_malformed) {
        remark = "this value is neither true nor false, and is passed over";
    } else if (!said.is_blank && !said.value.flag) {
        remark = remark_on_refusal(conf, layer);
    }
    if (remark != NULL) {
        findings_add(conf->findings, FINDING_WARNING, demand->origin, "%s: %s", demand->name,
                     remark);
    }
}

/* The table has reported only on the layer that it was read from. */
static void check_other_demands(const Conf *conf)
{
    const char *name = setting_name(SETTING_TLS_CLIENT_CERTIFICATES);
    const Property *used = properties_find(layer_for_demand(conf), name);
    const Properties *layers[] = {conf->site, conf->mapreduce, conf->tls[TLS_SERVER],
                                  conf->tls[TLS_CLIENT]};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        const Property *demand = own_property(conf, layers[i], name);
        if (demand != NULL && demand != used) {
            check_demand(conf, layers[i], demand);
        }
    }
}

static GHashTable *set_of(const char *const *list)
{
    GHashTable *set = string_table_new(NULL, NULL);
    for (; *list != NULL; list++) {
        g_hash_table_add(set, (char *)*list);
    }
    return set;
}

/* Order counts in no list of TLS. */
static bool have_same_members(const char *const *one, const char *const *other)
{
    g_autoptr(GHashTable) first = set_of(one);
    g_autoptr(GHashTable) second = set_of(other);
    for (; *one != NULL; one++) {
        if (!g_hash_table_contains(second, *one)) {
            return false;
        }
    }
    return g_hash_table_size(first) == g_hash_table_size(second);
}

static bool are_alike(const SettingRow *row, Value one, Value other)
{
    if (row->type == TYPE_LIST) {
        return have_same_members(one.list, other.list);
    }
    return row->type == TYPE_BOOL ? one.flag == other.flag : g_str_equal(one.text, other.text);
}

static const char *remark_on(const Conf *conf, const SettingRow *row, const Properties *loser)
{
    if (loser == conf->mapreduce && g_str_has_prefix(row->name, "hadoop.ssl.")) {
        return "Hadoop's shuffle would use this value";
    }
    if (loser == conf->site && g_str_has_prefix(row->name, "ssl.server.") && conf_is_https(conf) &&
        row != setting_row(SETTING_TLS_SERVER_NEEDS_CERTIFICATE)) {
        return "Hadoop's web ports would use this value";
    }
    return "this value is passed over";
}

static void warn_if_unused(const Conf *conf, const SettingRow *row, const Properties *loser)
{
    const Properties *winner = tls_layer_of(conf, row);
    const Property *unused = own_property(conf, loser, row->name);
    const Property *used = properties_find(winner, row->name);
    if (unused == NULL || used == NULL || used == unused) {
        return;
    }
    Saying said = saying_of(conf, loser, row, unused);
    Value taken = saying_of(conf, winner, row, used).value;
    if (said.is_malformed || (!said.is_blank && !are_alike(row, said.value, taken))) {
        findings_add(conf->findings, FINDING_WARNING, unused->origin,
                     "%s: %s; Weft takes it from %s", row->name, remark_on(conf, row, loser),
                     used->origin.file != NULL ? used->origin.file : "its defaults");
    }
}

static void check_other_values(const Conf *conf, const SettingRow *row)
{
    bool is_for_calls = g_str_has_prefix(row->name, "ssl.client.");
    if (is_for_calls && !conf_is_https(conf)) {
        return;
    }
    warn_if_unused(conf, row, conf->site);
    warn_if_unused(conf, row, conf->tls[TLS_SERVER]);
    warn_if_unused(conf, row, conf->tls[TLS_CLIENT]);
    /* All else in mapred-site.xml is meant for jobs. */
    if (!is_for_calls && conf_bool(conf, SETTING_SHUFFLE_TLS)) {
        warn_if_unused(conf, row, conf->mapreduce);
    }
}

void tls_layers_check(const Conf *conf)
{
    check_other_demands(conf);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (setting != SETTING_TLS_CLIENT_CERTIFICATES &&
            tls_layer_of(conf, setting_row(setting)) != NULL) {
            check_other_values(conf, setting_row(setting));
        }
    }
}

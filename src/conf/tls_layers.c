#include "conf/tls_layers.h"

#include "conf/internal.h"
#include "conf/web.h"

#include <string.h>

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

static void warn_if_malformed(const Conf *conf, const Properties *layer, const Property *demand)
{
    g_autoptr(Findings) faults = findings_new();
    reader_parse(&(Reader){layer, conf->arena, faults},
                 setting_row(SETTING_TLS_CLIENT_CERTIFICATES), demand);
    if (findings_count(faults) > 0) {
        findings_add(conf->findings, FINDING_WARNING, demand->origin,
                     "%s: this value is neither true nor false, and is passed over", demand->name);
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
            warn_if_malformed(conf, layers[i], demand);
        }
    }
}

static char *final_text(const Properties *layer, const Property *property)
{
    char *text = properties_expand(layer, property->text, NULL);
    return text != NULL ? g_strstrip(text) : NULL;
}

static bool means_the_same(const SettingRow *row, const char *one, const char *other)
{
    if (one == NULL || other == NULL) {
        return one == other;
    }
    if (row->type == TYPE_LIST) {
        g_autoptr(Arena) arena = arena_new();
        Value first = {0};
        Value second = {0};
        return value_parse(row, one, arena, &first, NULL) &&
               value_parse(row, other, arena, &second, NULL) &&
               g_strv_equal(first.list, second.list);
    }
    return (row->type == TYPE_TEXT ? strcmp(one, other) : g_ascii_strcasecmp(one, other)) == 0;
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
    g_autofree char *unused_text = final_text(loser, unused);
    g_autofree char *used_text = final_text(winner, used);
    if (!means_the_same(row, unused_text, used_text)) {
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

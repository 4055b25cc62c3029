#include "conf/tls_layers.h"

#include "conf/internal.h"
#include "conf/web.h"

static bool demands(const Conf *conf, const Properties *layer)
{
    g_autoptr(Findings) unheard = findings_new();
    const SettingRow *row = setting_row(SETTING_TLS_CLIENT_CERTIFICATES);
    return reader_read(&(Reader){layer, conf->arena, unheard}, row, row->name).value.flag;
}

const Properties *tls_layer_for_demand(const Conf *conf)
{
    if (demands(conf, conf->site)) {
        return conf->site;
    }
    return demands(conf, conf->mapreduce) ? conf->mapreduce : conf->tls[TLS_SERVER];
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
    const Property *used = properties_find(tls_layer_for_demand(conf), name);
    const Property *in_site = properties_find(conf->site, name);
    const Properties *layers[] = {conf->site, conf->mapreduce, conf->tls[TLS_SERVER]};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        const Property *demand = properties_find(layers[i], name);
        if (demand != used && (layers[i] == conf->site || demand != in_site)) {
            warn_if_malformed(conf, layers[i], demand);
        }
    }
}

static char *final_text(const Properties *layer, const Property *property)
{
    char *text = properties_expand(layer, property->text, NULL);
    return text != NULL ? g_strstrip(text) : NULL;
}

static void warn_if_unused(const Conf *conf, const char *name, const Properties *loser,
                           const Properties *winner, const char *remark)
{
    const Property *unused = properties_find(loser, name);
    const Property *used = properties_find(winner, name);
    if (unused == NULL || unused->origin.file == NULL || used == NULL || used == unused) {
        return;
    }
    g_autofree char *unused_text = final_text(loser, unused);
    g_autofree char *used_text = final_text(winner, used);
    if (g_strcmp0(unused_text, used_text) != 0) {
        findings_add(conf->findings, FINDING_WARNING, unused->origin, "%s: %sWeft takes it from %s",
                     name, remark, used->origin.file != NULL ? used->origin.file : "its defaults");
    }
}

void tls_layers_check(const Conf *conf)
{
    check_other_demands(conf);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *name = setting_name(setting);
        if (g_str_has_prefix(name, "ssl.server.")) {
            bool differs = conf_is_https(conf) && setting != SETTING_TLS_SERVER_NEEDS_CERTIFICATE;
            warn_if_unused(conf, name, conf->site, conf->tls[TLS_SERVER],
                           differs ? "Hadoop's web ports would use this value; "
                                   : "this value is passed over; ");
        } else if (g_str_has_prefix(name, "hadoop.ssl.") && conf_bool(conf, SETTING_SHUFFLE_TLS) &&
                   setting != SETTING_TLS_CLIENT_CERTIFICATES) {
            warn_if_unused(conf, name, conf->mapreduce, conf->site,
                           "Hadoop's shuffle would use this value; ");
        }
    }
}

#include "conf/web.h"

bool conf_is_https(const Conf *conf)
{
    return g_str_equal(conf_text(conf, SETTING_HTTP_POLICY), "HTTPS_ONLY");
}

const char *conf_web_scheme(const Conf *conf)
{
    return conf_is_https(conf) ? "https" : "http";
}

Setting conf_rm_web(const Conf *conf)
{
    return conf_is_https(conf) ? SETTING_RM_WEBAPP_HTTPS_ADDRESS : SETTING_RM_WEBAPP_ADDRESS;
}

Setting conf_nm_web(const Conf *conf)
{
    return conf_is_https(conf) ? SETTING_NM_WEBAPP_HTTPS_ADDRESS : SETTING_NM_WEBAPP_ADDRESS;
}

bool conf_only_admins_inspect(const Conf *conf)
{
    return conf_bool(conf, SETTING_AUTHORIZATION) && conf_bool(conf, SETTING_HTTP_ADMINS_INSPECT);
}

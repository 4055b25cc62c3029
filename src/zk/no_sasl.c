/* For a client without SASL, with which zk_settings_read() refuses Kerberos. */
#include "zk/sasl.h"

bool zk_sasl_is_built_in(void)
{
    return false;
}

ZkSasl *zk_sasl_new(G_GNUC_UNUSED const ZkSettings *settings, G_GNUC_UNUSED KerberosLogin *login,
                    G_GNUC_UNUSED const char *service)
{
    g_assert_not_reached();
}

void zk_sasl_free(ZkSasl *sasl)
{
    g_assert(sasl == NULL);
}

zhandle_t *zk_sasl_open(G_GNUC_UNUSED ZkSasl *sasl, G_GNUC_UNUSED const ZkOpening *opening)
{
    g_assert_not_reached();
}

GError *zk_sasl_recent_failure(void)
{
    return NULL;
}

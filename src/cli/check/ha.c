#include "cli/check/ha.h"

#include "cli/check/check.h"
#include "ha/elector.h"
#include "ha/identity.h"

static void check_identity(const Conf *conf, Role roles, Findings *findings)
{
    size_t self = 0;
    g_autoptr(GError) error = NULL;
    if (!identity_find(conf, &self, &error)) {
        bool may_be_elsewhere = roles & ROLE_NODEMANAGER && error_code(error) == ERROR_NOT_FOUND;
        conf_report(conf, SETTING_HA_IDS, findings,
                    may_be_elsewhere ? FINDING_WARNING : FINDING_ERROR,
                    "a ResourceManager cannot start here: %s", error->message);
    }
}

static void check_losses(const Conf *conf, Findings *findings)
{
    if (!conf_bool(conf, SETTING_RM_RECOVERY)) {
        conf_report(conf, SETTING_HA_ENABLED, findings, FINDING_ADVICE,
                    "without %s, a failover ends every application",
                    setting_name(SETTING_RM_RECOVERY));
    }
    if (conf_bool(conf, SETTING_LABELS_ENABLED) && !conf_is_set(conf, SETTING_LABEL_STORE_DIR)) {
        conf_report(conf, SETTING_LABELS_ENABLED, findings, FINDING_ADVICE,
                    "labels survive a failover only if %s names a directory that all "
                    "ResourceManagers share",
                    setting_name(SETTING_LABEL_STORE_DIR));
    }
}

static void check_rolling(const Conf *conf, Setting interval_secs, Setting expiry_ms,
                          Findings *findings)
{
    if (conf_int(conf, interval_secs) * 1000 <= 3 * conf_int(conf, expiry_ms)) {
        conf_report(conf, conf_is_set(conf, interval_secs) ? interval_secs : expiry_ms, findings,
                    FINDING_ADVICE, GOING_BACK "make %s more than three times %s",
                    setting_name(interval_secs), setting_name(expiry_ms));
    }
}

/* What Weft accepts, and would keep a partner of Hadoop's from starting. Labels have their own. */
static void check_going_back(const Conf *conf, Findings *findings)
{
    check_rolling(conf, SETTING_AM_KEY_ROLLING_SECS, SETTING_AM_EXPIRY_MS, findings);
    check_rolling(conf, SETTING_NM_KEY_ROLLING_SECS, SETTING_NM_EXPIRY_MS, findings);
    check_rolling(conf, SETTING_CONTAINER_KEY_ROLLING_SECS, SETTING_NM_EXPIRY_MS, findings);
    if (!conf_is_fair(conf) && conf_scheduler_file(conf) == NULL) {
        conf_report(conf, SETTING_HA_ENABLED, findings, FINDING_ADVICE,
                    GOING_BACK "which needs the file, write capacity-scheduler.xml");
    }
}

void check_ha(const Conf *conf, Role roles, Findings *findings)
{
    if (conf_rm_count(conf) < 2) {
        return;
    }
    check_identity(conf, roles, findings);
    if (elector_is_wanted(conf)) {
        elector_check(conf, findings);
    }
    check_losses(conf, findings);
    check_going_back(conf, findings);
}

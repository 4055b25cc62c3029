#include "conf/advice.h"

#include "core/error.h"

void conf_advise_on_directory(GError **error, Setting setting)
{
    ErrorCode code = error != NULL && *error != NULL ? error_code(*error) : ERROR_FAILED;
    if (code == ERROR_SYSTEM || code == ERROR_DENIED || code == ERROR_NOT_FOUND) {
        error_advise(error, "let the daemon's user write there, or change %s",
                     setting_name(setting));
    }
}

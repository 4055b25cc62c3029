#include "shim/protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_VALUE = 255
};

static const char *const outcome_names[] = {
    [SHIM_RUNNING] = "running",
    [SHIM_EXITED] = "exited",
    [SHIM_FAILED] = "failed",
    [SHIM_UNRELEASED] = "unreleased",
};

void shim_record_format(ShimRecord record, char text[SHIM_RECORD_SIZE])
{
    int length = snprintf(text, SHIM_RECORD_SIZE, "weft-shim 1 %s %d",
                          outcome_names[record.outcome], record.value);
    memset(text + length, ' ', SHIM_RECORD_SIZE - length);
    text[SHIM_RECORD_SIZE - 1] = '\n';
}

bool shim_record_parse(const char *text, size_t size, ShimRecord *record)
{
    if (size != SHIM_RECORD_SIZE) {
        return false;
    }
    char line[SHIM_RECORD_SIZE + 1] = "";
    memcpy(line, text, size);
    const char *after_version = line + strlen("weft-shim 1 ");
    long value = strtol(after_version + strcspn(after_version, " "), NULL, 10);
    if (value < 0 || value > MAX_VALUE) {
        return false;
    }
    for (ShimOutcome outcome = SHIM_RUNNING; outcome <= SHIM_UNRELEASED; outcome++) {
        *record = (ShimRecord){outcome, (int)value};
        shim_record_format(*record, line);
        if (memcmp(line, text, size) == 0) {
            return true;
        }
    }
    return false;
}

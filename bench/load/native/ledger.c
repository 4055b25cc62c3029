#include "ledger.h"

#include "answer.h"

#include <string.h>

enum {
    MAX_NUMBER = 1 << 30
};

uint8_t *ledger_fate(Ledger *ledger, const ContainerId *id)
{
    expect_of(id, app_id_compare(id->attempt.app, ledger->app) == 0,
              "belongs to another application");
    size_t number = id->number & ((INT64_C(1) << CONTAINER_EPOCH_SHIFT) - 1);
    expect_of(id, number <= MAX_NUMBER, "has a higher number than the generator can follow");
    if (number >= ledger->size) {
        size_t size = number + number / 2 + 64;
        ledger->fates = g_realloc(ledger->fates, size);
        memset(ledger->fates + ledger->size, FATE_UNKNOWN, size - ledger->size);
        ledger->size = size;
    }
    return &ledger->fates[number];
}

void expect_of(const ContainerId *id, bool condition, const char *complaint)
{
    if (!condition) {
        give_up("%s %s", container_id_text(*id).text, complaint);
    }
}

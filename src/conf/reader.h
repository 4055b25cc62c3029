/* Reads properties as the rows of a settings table, and turns what is wrong into findings. */
#pragma once

#include "conf/properties.h"
#include "conf/value.h"

/* The most that all values together may come to, once their variables are replaced. */
#define READER_MAX_BYTES ((size_t)512 * 1024 * 1024)

typedef struct {
    const Properties *properties;
    Arena *arena; /* takes the values */
    Findings *findings;
} Reader;

typedef struct {
    Value value;
    const Property *property; /* that gave the value; NULL if it is the row's default */
} Reading;

/* `property` as `row`'s type. If it is NULL, blank or malformed, the row's default. */
Reading reader_parse(const Reader *reader, const SettingRow *row, const Property *property);

/* As reader_parse(), for what the files say under `name`. */
Reading reader_read(const Reader *reader, const SettingRow *row, const char *name);

/* Adds a finding about `property`, at its place and under its name. */
void reader_report(const Reader *reader, Severity severity, const Property *property,
                   const char *format, ...) G_GNUC_PRINTF(4, 5);

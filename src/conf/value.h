/* The types of settings, and their text, which is read as Hadoop's Configuration reads it. */
#pragma once

#include "core/arena.h"
#include "core/host_port.h"

#include <stdint.h>

typedef enum {
    TYPE_BOOL,   /* true or false, in any case */
    TYPE_INT,    /* decimal or 0x hexadecimal, from the row's `min` to its `max` or INT32_MAX */
    TYPE_LONG,   /* as TYPE_INT, to INT64_MAX; anything above LONG_CEILING counts as that */
    TYPE_REAL,   /* a finite number in Java's notation, from the row's `min` to its `max`, if any */
    TYPE_TEXT,   /* trimmed */
    TYPE_ACL,    /* not trimmed, since its spaces have meaning */
    TYPE_CHOICE, /* one of the row's `choices`, in any case; read as the row spells it */
    TYPE_LIST,   /* separated by commas or line ends */
    TYPE_DIRECTORIES, /* a list of at least one local path, each read without any "file:" */
    TYPE_MODE,        /* a file's permissions, in octal */
    TYPE_HOST,        /* a host's name or number, with no port */
    TYPE_ADDRESS,     /* HOST or HOST:PORT; the port's default is that of the row's default */
} ValueType;

/* Beyond any real time or size, and still safe to multiply by 1000 and add to a clock. */
#define LONG_CEILING (INT64_C(1) << 50)

/* Who reads a configuration. These are bits. */
typedef enum {
    ROLE_COMMAND = 1, /* weft run, weft apps and the like */
    ROLE_RESOURCEMANAGER = 2,
    ROLE_NODEMANAGER = 4,
    ROLE_DAEMONS = ROLE_RESOURCEMANAGER | ROLE_NODEMANAGER,
    ROLE_ALL = ROLE_COMMAND | ROLE_DAEMONS,
} Role;

/* One row of a settings table. */
typedef struct {
    const char *name;
    ValueType type;
    const char *default_text; /* may hold ${variables}; "" is false, 0, or empty */
    const char *help;
    const char *old_name; /* means the same as `name` */
    const char *choices;  /* separated by "|" */
    int64_t min;
    int64_t max;            /* 0 for the type's own */
    bool refresh;           /* whether `weft refresh` can change it in a running ResourceManager */
    bool takes_time_unit;   /* for milliseconds: whether "15m" and the like may be written */
    bool in_scheduler_file; /* Capacity's alone; capacity-scheduler.xml may set it too */
    bool fair_only;         /* whether only the Fair Scheduler reads it */
    Role roles;             /* whose start a bad value stops */
} SettingRow;

typedef union {
    bool flag;
    int64_t integer;
    double real;
    const char *text;
    const char *const *list;
    const HostPort *address;
} Value;

/* Reads `text` as the row's type, into memory of `arena`. The error gives only the cause. */
bool value_parse(const SettingRow *row, const char *text, Arena *arena, Value *value,
                 GError **error);

/* The pieces of `text` between any of `separators`, trimmed, without empty ones, and then NULL. */
const char *const *value_split(const char *text, const char *separators, Arena *arena);

/* Reads a number as Java's Double.parseDouble() does, but refuses what is not finite. */
bool value_parse_real(const char *text, double *real, GError **error);

/* Reads a whole number with an optional unit, "4Gi", as an amount of `unit`. `bare_unit` is what a
 * number alone counts. */
bool value_parse_amount(const char *text, const char *bare_unit, const char *unit, int64_t *amount,
                        GError **error);

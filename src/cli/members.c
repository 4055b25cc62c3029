#include "cli/members.h"

#include "cli/units.h"

#include <inttypes.h>

const char *member_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text != NULL ? text : "";
}

int64_t member_int(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

bool member_is_true(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

size_t items_count(const json_t *items)
{
    return json_is_array(items) ? json_array_size(items) : items != NULL && !json_is_null(items);
}

const json_t *items_at(const json_t *items, size_t index)
{
    return json_is_array(items) ? json_array_get(items, index) : index == 0 ? items : NULL;
}

void append_json_size(GString *text, const json_t *size)
{
    int64_t vcores = member_int(size, "vCores");
    g_string_append_printf(text, "%s, %" PRId64 " vcore%s",
                           memory_text(member_int(size, "memory")).text, vcores, plural(vcores));
    const json_t *others = json_object_get(size, "others");
    for (size_t i = 0; i < json_array_size(others); i++) {
        const json_t *other = json_array_get(others, i);
        g_string_append_printf(text, ", %" PRId64 "%s %s", member_int(other, "value"),
                               member_text(other, "units"), member_text(other, "name"));
    }
}

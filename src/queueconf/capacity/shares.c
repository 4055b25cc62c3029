#include "queueconf/capacity/shares.h"

#include "queueconf/capacity/portions.h"

#include <string.h>

/* One share while it is read. */
typedef struct {
    const Draft *draft;
    const ResourceTypes *types;
    bool legacy;
    ShareSpec *share;
    const Property *capacity;
    const Property *maximum;
} Entry;

bool counts_every_type(const Conf *conf)
{
    return g_str_has_suffix(conf_text(conf, SETTING_CALCULATOR), ".DominantResourceCalculator");
}

PortionKind share_kind(const ShareSpec *share)
{
    return share->guarantee[RESOURCE_MEMORY].kind;
}

Resource share_amounts(const Portion *portions)
{
    Resource amounts = {0};
    for (int type = 0; type < RESOURCE_MAX_TYPES; type++) {
        if (portions[type].kind == PORTION_ABSOLUTE) {
            amounts.amount[type] = (int64_t)portions[type].value;
        }
    }
    return amounts;
}

bool amounts_exceed(const Conf *conf, const Resource *a, const Resource *b)
{
    if (!counts_every_type(conf)) {
        return a->amount[RESOURCE_MEMORY] > b->amount[RESOURCE_MEMORY];
    }
    return resource_fits_in(b, a) && !resource_equal(a, b);
}

typedef enum {
    ABSENT,
    GIVEN,
    MALFORMED
} Presence;

static Presence check_vector(const Entry *entry, const Property *property, const Portions *portions)
{
    if (*portions->unknown_type != '\0') {
        draft_report(entry->draft, FINDING_WARNING, property,
                     "\"%s\" is ignored, because yarn.resource-types does not list it",
                     portions->unknown_type);
    }
    if (entry->legacy && !portions_are(portions->of, entry->types, PORTION_ABSOLUTE) &&
        !portions_are(portions->of, entry->types, PORTION_WEIGHT)) {
        draft_report(entry->draft, FINDING_WARNING, property,
                     "ignored: percentages or mixed kinds in brackets need %s to be false",
                     setting_name(SETTING_LEGACY_QUEUE_MODE));
        return ABSENT;
    }
    return GIVEN;
}

static Presence read_portions(const Entry *entry, QueueSetting setting, Portions *portions,
                              const Property **property)
{
    Reading reading = draft_read_for(entry->draft, entry->share->partition, setting);
    *property = reading.property;
    if (*reading.value.text == '\0') {
        return ABSENT;
    }
    g_autoptr(GError) error = NULL;
    if (!portions_parse(reading.value.text, entry->types, portions, &error)) {
        draft_report(entry->draft, FINDING_ERROR, *property, "%s", error->message);
        return MALFORMED;
    }
    return portions->is_vector ? check_vector(entry, *property, portions) : GIVEN;
}

static bool read_guarantee(Entry *entry)
{
    const Draft *draft = entry->draft;
    Portions portions = {0};
    Presence presence = read_portions(entry, QUEUE_SETTING_CAPACITY, &portions, &entry->capacity);
    Portion first = portions.of[RESOURCE_MEMORY];
    if (presence != GIVEN || (first.kind == PORTION_WEIGHT && first.value == -1)) {
        if (draft->made_by == CREATE_FLEXIBLE) {
            portions_fill(entry->share->guarantee, PORTION_WEIGHT, 1);
        }
        return presence != MALFORMED;
    }
    if (portions.is_vector && first.value == 0 && entry->legacy) {
        /* With no memory it is still in amounts, but Hadoop drops them all. */
        portions_fill(portions.of, PORTION_ABSOLUTE, 0);
    }
    int most = first.kind == PORTION_WEIGHT ? PORTION_MAX_WEIGHT : 100;
    if (!portions.is_vector && (first.value < 0 || first.value > most)) {
        draft_report(draft, FINDING_ERROR, entry->capacity, "%g is not a %s from 0 to %d",
                     first.value, first.kind == PORTION_WEIGHT ? "weight" : "percentage", most);
        return false;
    }
    if (entry->legacy && draft->made_by == CREATE_FLEXIBLE && first.kind != PORTION_WEIGHT) {
        draft_report(draft, FINDING_ERROR, entry->capacity,
                     "must be a weight, such as 1w, unless %s is false",
                     setting_name(SETTING_LEGACY_QUEUE_MODE));
        return false;
    }
    memcpy(entry->share->guarantee, portions.of, sizeof portions.of);
    return true;
}

static void take_percent_maximum(const Entry *entry, double percent)
{
    if (*entry->share->partition != '\0' && (percent < 0 || percent > 100)) {
        draft_report(entry->draft, FINDING_ERROR, entry->maximum,
                     "%g is not a percentage from 0 to 100", percent);
    } else if (percent != -1) {
        Reading reading = {{.real = percent}, entry->maximum};
        percent = draft_clamp(entry->draft, reading, 0, 100);
        if (entry->legacy && share_kind(entry->share) == PORTION_ABSOLUTE && percent < 100) {
            draft_report(entry->draft, FINDING_WARNING, entry->maximum,
                         "a percentage is ignored where the capacity is in amounts");
            return;
        }
        portions_fill(entry->share->maximum, PORTION_PERCENT, percent);
    }
}

static void take_vector_maximum(const Entry *entry, const Portions *portions)
{
    const Draft *draft = entry->draft;
    if (portions->of[RESOURCE_MEMORY].value == 0) {
        draft_report(draft, FINDING_WARNING, entry->maximum, "ignored, because it gives no memory");
        return;
    }
    if (entry->legacy && draft->parent != NULL && share_kind(entry->share) != PORTION_ABSOLUTE) {
        draft_report(draft, FINDING_WARNING, entry->maximum,
                     "amounts are ignored unless the capacity is in amounts too, or %s is false",
                     setting_name(SETTING_LEGACY_QUEUE_MODE));
        return;
    }
    for (int type = 0; type < entry->types->count; type++) {
        Portion portion = portions->of[type];
        if (portion.value == 0 && counts_every_type(draft->pass->source->conf)) {
            draft_report(draft, FINDING_ADVICE, entry->maximum, "allows no %s at all",
                         entry->types->type[type].name);
        }
        portion.value = portion.kind == PORTION_PERCENT ? MIN(portion.value, 100) : portion.value;
        entry->share->maximum[type] = portion;
    }
}

static void read_maximum(Entry *entry)
{
    Portions portions = {0};
    if (read_portions(entry, QUEUE_SETTING_MAXIMUM_CAPACITY, &portions, &entry->maximum) != GIVEN) {
        return;
    }
    for (int type = 0; type < entry->types->count; type++) {
        if (portions.of[type].kind == PORTION_WEIGHT) {
            draft_report(entry->draft, FINDING_ERROR, entry->maximum,
                         "a maximum cannot be a weight");
            return;
        }
    }
    if (portions.is_vector) {
        take_vector_maximum(entry, &portions);
    } else {
        take_percent_maximum(entry, portions.of[RESOURCE_MEMORY].value);
    }
}

static void refuse_excess(const Entry *entry, const Property *property, const Portion *portions,
                          const Portion *bound, const char *bound_name)
{
    Resource amounts = share_amounts(portions);
    Resource limit = share_amounts(bound);
    if (portions_are(portions, entry->types, PORTION_ABSOLUTE) &&
        portions_are(bound, entry->types, PORTION_ABSOLUTE) &&
        amounts_exceed(entry->draft->pass->source->conf, &amounts, &limit)) {
        g_autofree char *amounts_text = resource_text(entry->types, &amounts);
        g_autofree char *limit_text = resource_text(entry->types, &limit);
        draft_report(entry->draft, FINDING_ERROR, property, "%s is more than %s, %s", amounts_text,
                     bound_name, limit_text);
    }
}

static void check_amounts(const Entry *entry)
{
    ShareSpec *share = entry->share;
    const ShareSpec *above = queue_spec_find_share(entry->draft->parent, share->partition);
    if (above != NULL) {
        refuse_excess(entry, entry->maximum, share->maximum, above->maximum,
                      "the parent's maximum");
        /* This binds no more than 100% would, and lets the queues below be held to it too. */
        if (entry->maximum == NULL &&
            portions_are(share->guarantee, entry->types, PORTION_ABSOLUTE) &&
            portions_are(above->maximum, entry->types, PORTION_ABSOLUTE)) {
            memcpy(share->maximum, above->maximum, sizeof share->maximum);
        }
    }
    refuse_excess(entry, entry->capacity, share->guarantee, share->maximum, "the queue's maximum");
}

static void read_master_fraction(const Entry *entry)
{
    const Draft *draft = entry->draft;
    Reading reading = draft_read_for(draft, entry->share->partition, QUEUE_SETTING_MASTER_FRACTION);
    if (reading.property == NULL) {
        reading = draft_read(draft, QUEUE_SETTING_MASTER_FRACTION);
    }
    if (reading.property == NULL && draft->made_by == CREATE_FLEXIBLE) {
        reading.value.real = 1;
    } else if (reading.property == NULL) {
        reading.property = conf_property(draft->pass->source->conf, SETTING_MASTER_FRACTION);
    }
    entry->share->master_fraction = draft_clamp(draft, reading, 0, 1);
}

/* Hadoop gives the root all of every partition, whatever the file says. */
static void read_root_share(Entry *entry)
{
    portions_fill(entry->share->guarantee, PORTION_PERCENT, 100);
    draft_read_for(entry->draft, entry->share->partition, QUEUE_SETTING_CAPACITY);
    if (entry->legacy && *entry->share->partition == '\0') {
        read_maximum(entry);
    } else {
        draft_read_for(entry->draft, entry->share->partition, QUEUE_SETTING_MAXIMUM_CAPACITY);
    }
}

static bool read_share(const Draft *draft, const char *label)
{
    const Conf *conf = draft->pass->source->conf;
    Entry entry = {
        .draft = draft,
        .types = conf_resource_types(conf),
        .legacy = conf_bool(conf, SETTING_LEGACY_QUEUE_MODE),
        .share = queue_spec_add_share(draft->spec, label),
    };
    read_master_fraction(&entry);
    if (draft->parent == NULL) {
        read_root_share(&entry);
        return true;
    }
    bool readable = read_guarantee(&entry);
    read_maximum(&entry);
    check_amounts(&entry);
    const ShareSpec *unlabelled = queue_spec_find_share(draft->spec, "");
    if (entry.legacy && readable && entry.capacity != NULL &&
        (share_kind(entry.share) == PORTION_ABSOLUTE) !=
            (share_kind(unlabelled) == PORTION_ABSOLUTE) &&
        entry.share->guarantee[RESOURCE_MEMORY].value > 0 &&
        unlabelled->guarantee[RESOURCE_MEMORY].value > 0) {
        draft_report(draft, FINDING_ERROR, entry.capacity,
                     "a queue's capacity is in amounts for every label, or for none");
    }
    return readable;
}

static bool read_labelled_shares(const Draft *draft, const GArray *labels)
{
    bool readable = true;
    for (guint i = 0; labels != NULL && i < labels->len; i++) {
        const char *label = g_array_index(labels, Mention, i).name;
        if (queue_spec_find_share(draft->spec, label) == NULL) {
            readable &= read_share(draft, label);
        }
    }
    return readable;
}

bool shares_read(const Draft *draft)
{
    const Source *source = draft->pass->source;
    bool readable = read_share(draft, "");
    if (draft->parent == NULL) {
        return read_labelled_shares(draft, source->all_labels);
    }
    for (const char *const *prefix = draft->prefixes; *prefix != NULL; prefix++) {
        readable &= read_labelled_shares(draft, g_hash_table_lookup(source->labels, *prefix));
    }
    return readable;
}

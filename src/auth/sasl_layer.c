#include "auth/sasl_layer.h"

static const char *const NAMES[PROTECTION_LEVELS] = {"authentication", "integrity", "privacy"};

static SaslProtection protection_named(const char *name)
{
    for (int i = 0; i < PROTECTION_LEVELS; i++) {
        if (g_ascii_strcasecmp(name, NAMES[i]) == 0) {
            return 1U << i;
        }
    }
    return PROTECTION_NONE;
}

bool protections_parse(const char *const *names, Protections *protections, GError **error)
{
    *protections = (Protections){{PROTECTION_AUTHENTICATION}};
    unsigned seen = 0;
    for (int count = 0; *names != NULL; names++) {
        SaslProtection level = protection_named(*names);
        if (level == PROTECTION_NONE) {
            return fail(error, ERROR_CONFIG,
                        "\"%.100s\" is none of authentication, integrity and privacy", *names);
        }
        if ((seen & level) == 0) {
            protections->levels[count++] = level;
        }
        seen |= level;
    }
    return true;
}

unsigned protections_bits(Protections protections)
{
    unsigned bits = 0;
    for (int i = 0; i < PROTECTION_LEVELS; i++) {
        bits |= protections.levels[i];
    }
    return bits != 0 ? bits : PROTECTION_AUTHENTICATION;
}

static char *describe(unsigned bits)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < PROTECTION_LEVELS; i++) {
        if (bits & 1U << i) {
            g_string_append_printf(text, "%s%s", text->len > 0 ? " or " : "", NAMES[i]);
        }
    }
    return g_string_free(text->len > 0 ? text : g_string_append(text, "none that is known"), FALSE);
}

SaslProtection protections_choose(Protections own, unsigned offered, GError **error)
{
    for (int i = 0; i < PROTECTION_LEVELS; i++) {
        if (own.levels[i] & offered) {
            return own.levels[i];
        }
    }
    if (protections_bits(own) & offered & PROTECTION_AUTHENTICATION) {
        return PROTECTION_AUTHENTICATION;
    }
    g_autofree char *ours = describe(protections_bits(own));
    g_autofree char *theirs = describe(offered);
    g_set_error(error, WEFT_ERROR, ERROR_DENIED,
                "no level of protection is common: this side takes %s, and the peer %s", ours,
                theirs);
    return PROTECTION_NONE;
}

void sasl_layer_free(SaslLayer *layer)
{
    if (layer != NULL) {
        layer->release(layer);
    }
}

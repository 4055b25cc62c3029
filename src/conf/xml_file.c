#include "conf/xml_file.h"

#include "conf/settings.h"
#include "conf/xml_tree.h"

/* The last child called `name`, or NULL. */
static const XmlElement *find_child(const XmlElement *element, const char *name)
{
    const XmlElement *found = NULL;
    for (const XmlElement *child = element->first_child; child != NULL; child = child->next) {
        found = xml_is(child, name) ? child : found;
    }
    return found;
}

/* Of a <property>: the last such element that is not empty, else the attribute, else NULL. */
static char *part_text(const XmlElement *property, const char *part)
{
    const char *text = xml_attribute(property, part);
    for (const XmlElement *child = property->first_child; child != NULL; child = child->next) {
        text = xml_is(child, part) && *child->text != '\0' ? child->text : text;
    }
    return g_strdup(text);
}

static void read_property(const XmlElement *element, Properties *properties, Findings *findings)
{
    const XmlElement *name_element = find_child(element, "name");
    Origin origin = (name_element != NULL ? name_element : element)->origin;
    g_autofree char *name = part_text(element, "name");
    g_autofree char *text = part_text(element, "value");
    g_autofree char *final = part_text(element, "final");
    if (name == NULL || *g_strstrip(name) == '\0') {
        findings_add(findings, FINDING_WARNING, origin, "a <property> with no <name> is ignored");
        return;
    }
    if (text == NULL && find_child(element, "value") == NULL) {
        findings_add(findings, FINDING_WARNING, origin, "%s: ignored, because it has no <value>",
                     name);
    } else if (text == NULL && g_str_has_prefix(name, "security.") &&
               g_str_has_suffix(name, ".acl")) { /* whose default admits everyone */
        findings_add(findings, FINDING_WARNING, origin,
                     "%s: ignored, because it is empty; a single space admits nobody", name);
    }
    bool is_final = g_strcmp0(final, "true") == 0;
    if (!is_final && final != NULL && g_ascii_strcasecmp(g_strstrip(final), "true") == 0) {
        findings_add(findings, FINDING_WARNING, origin,
                     "%s: not final, because only <final>true</final>, exactly, makes it so", name);
    }
    Property property = {setting_current_name(name), text, origin};
    properties_set(properties, property, is_final, findings);
}

/* Hadoop takes a <property> wherever it stands, and passes over all that it does not know. */
static void read_element(const XmlElement *element, Properties *properties, Findings *findings)
{
    bool is_property = xml_is(element, "property");
    if (is_property) {
        read_property(element, properties, findings);
    }
    for (const XmlElement *child = element->first_child; child != NULL; child = child->next) {
        if (!is_property && xml_is(child, "name")) {
            g_autofree char *name = g_strstrip(g_strdup(child->text));
            findings_add(findings, FINDING_WARNING, child->origin,
                         "%s: ignored, because it is not inside a <property>", name);
        }
        read_element(child, properties, findings);
    }
}

bool xml_file_read(const char *path, Properties *properties, Findings *findings)
{
    if (xml_is_missing(path)) {
        return false;
    }
    g_autoptr(Arena) arena = arena_new();
    const XmlElement *root = xml_tree_read(path, arena, findings);
    if (root != NULL) {
        read_element(root, properties, findings);
    }
    return true;
}

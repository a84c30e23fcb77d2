/* The names of new objects, and plain references to existing ones. */
#include "policy/fields/checks.h"

#include <string.h>

enum {
    SHORT_ID_LENGTH = 12,
    FULL_ID_LENGTH = 64,
    NAME_LENGTH_MAX = 255
};

bool name_is_plain(const char *name) {
    return text_made_of(name, TEXT_ALNUM "_.-") && !strchr("_.-", *name) &&
           strlen(name) <= NAME_LENGTH_MAX;
}

/* The engines prefer a name to an ID, so a name that looks like an ID could catch commands meant
 * for another object. Shorter hex words (db, cafe) are everyday names, and Testcontainers gives
 * networks twelve hex digits. */
static bool passes_for_id(ObjectKind kind, const char *name) {
    size_t shortest = kind == OBJECT_NETWORK ? FULL_ID_LENGTH : SHORT_ID_LENGTH;
    return kind != OBJECT_VOLUME && text_made_of(name, TEXT_HEX) && strlen(name) >= shortest;
}

/* Docker lets a network have any name. These would not survive in a path or a network mode. */
static bool is_docker_network_name(Arena *arena, const char *name) {
    return !strpbrk(name, "/%:,") && !text_made_of(name, ". ") && strlen(name) <= NAME_LENGTH_MAX &&
           text_equals(text_printable(arena, name), name);
}

static const char *name_fault(const Judge *judge, ObjectKind kind, const char *name) {
    bool free_form = kind == OBJECT_NETWORK && !judge->engine->libpod;
    if (free_form && !is_docker_network_name(judge->arena, name))
        return "is blank, longer than 255, or holds one of `/%:,` or a control character";
    if (!free_form && !name_is_plain(name))
        return "is not letters, digits and `_.-`, starting with a letter or digit, 255 at most";
    if (passes_for_id(kind, name))
        return "is all hex digits, so it could pass for another object's ID";
    if (text_starts(name, "magpie-default-") || text_starts(name, INTERNAL_NAME_PREFIX))
        return "starts like the gateway's own objects";
    if (kind == OBJECT_NETWORK && text_among(name, "bridge container default host none ns pasta "
                                                   "pod podman private slirp4netns"))
        return "is a network mode";
    return NULL;
}

bool body_judge_name(Judge *judge, ObjectKind kind, const char *name) {
    if (!name || !*name)
        return true;
    /* Docker shows containers' names with a slash, and takes them back that way. */
    const char *fault = name_fault(judge, kind, name + (kind == OBJECT_CONTAINER && *name == '/'));
    return !fault ||
           judge_refuse(judge, RULE_OBJECT_NAME, "the name \"%s\" %s; choose another", name, fault);
}

bool check_new_name(Walk *walk, Json *value) {
    static const ObjectKind kinds[] = {[BODY_CONTAINER] = OBJECT_CONTAINER,
                                       [BODY_POD] = OBJECT_POD,
                                       [BODY_VOLUME] = OBJECT_VOLUME,
                                       [BODY_NETWORK] = OBJECT_NETWORK};
    walk->findings->name = *value->text ? value->text : NULL;
    return body_judge_name(walk->judge, kinds[walk->request->route->body], value->text);
}

bool check_infra_name(Walk *walk, Json *value) {
    return body_judge_name(walk->judge, OBJECT_CONTAINER, value->text);
}

static bool refer_to_own(Walk *walk, ObjectKind kind, Json *value) {
    if (!*value->text)
        return field_drop(value);
    return walk_refer(
        walk,
        (Reference){.kind = kind, .name = value->text, .slot = &value->text, .owner_only = true});
}

bool check_own_container(Walk *walk, Json *value) {
    return refer_to_own(walk, OBJECT_CONTAINER, value);
}

bool check_own_pod(Walk *walk, Json *value) {
    return refer_to_own(walk, OBJECT_POD, value);
}

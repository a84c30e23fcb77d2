/* Labels: the gateway's own, and those that Podman acts on. */
#include "policy/fields/checks.h"

#include <string.h>

/* With these, `podman auto-update` pulls the image and restarts a unit of the host. */
#define LABEL_UNIT "PODMAN_SYSTEMD_UNIT"

static bool steers_podman(const Walk *walk, const char *key) {
    return walk_on_podman(walk) &&
           (text_starts(key, "io.containers.autoupdate") || text_equals(key, LABEL_UNIT));
}

static const char *owner_value(const Project *project, const char *key) {
    if (text_equals(key, LABEL_ROOT))
        return project->root;
    return text_equals(key, LABEL_SLUG) ? project->slug : NULL;
}

bool check_label(Walk *walk, Json *value) {
    const char *key = value->key;
    if (strchr(key, '='))
        return field_refuse(walk, RULE_LABEL_CHECK, key,
                            "has `=` in its key, where Podman would split it; rename the label");
    /* podman-compose names a unit on every container, and works without. */
    if (steers_podman(walk, key) && text_equals(key, LABEL_UNIT))
        value->text = "";
    if (steers_podman(walk, key) && *value->text)
        return field_refuse(walk, RULE_LABEL_CHECK, key,
                            "makes Podman restart services on the host; leave it out");
    if (!text_starts(key, LABEL_PREFIX))
        return true;
    /* A client may repeat the labels that it read from another container. The gateway's own are set
     * afresh. */
    const char *owner = owner_value(walk->judge->project, key);
    if (*value->text && !text_equals(key, LABEL_ALLOWANCES) && !text_equals(value->text, owner))
        return field_refuse(walk, RULE_LABEL_CHECK, key, "is the gateway's to set; leave it out");
    value->text = owner ? owner : "";
    return true;
}

Json *body_labels(Arena *arena, Request *request) {
    const char *key = request->dialect == DIALECT_LIBPOD ? "labels" : "Labels";
    return json_ensure(arena, request->body, key, JSON_OBJECT);
}

void finish_labels(Walk *walk, const char *key) {
    Json *labels = json_ensure(walk->arena, walk->request->body, key, JSON_OBJECT);
    json_set_string(walk->arena, labels, LABEL_ROOT, walk->judge->project->root);
    json_set_string(walk->arena, labels, LABEL_SLUG, walk->judge->project->slug);
    if (walk->allowances)
        json_set_string(walk->arena, labels, LABEL_ALLOWANCES,
                        json_encode(walk->arena, walk->allowances));
}

/* An image inherits its container's labels, and none can be removed. */
void finish_commit_labels(Walk *walk) {
    static const char *const inherited[] = {LABEL_ROOT, LABEL_SLUG, LABEL_BINDS, LABEL_ALLOWANCES};
    Json *labels = json_ensure(walk->arena, walk->request->body, "Labels", JSON_OBJECT);
    for (size_t i = 0; i < COUNT(inherited); i++)
        json_set_string(walk->arena, labels, inherited[i], "");
}

/* The engine copies each label of the image that the request does not set. */
bool image_labels(Walk *walk, const Json *image) {
    Json *labels = body_labels(walk->arena, walk->request);
    size_t count = 0;
    JSON_EACH(label, JSON_AT(image, "Config", "Labels")) {
        if (!text_starts(label->key, LABEL_PREFIX) && !steers_podman(walk, label->key))
            continue;
        if (++count > BODY_CARRIED_MAX)
            return judge_refuse(walk->judge, RULE_LABEL_CHECK,
                                "the image has more than %d reserved labels; build it without",
                                BODY_CARRIED_MAX);
        if (!json_is_empty(label) && !json_get(labels, label->key))
            json_set_string(walk->arena, labels, label->key, "");
    }
    return true;
}

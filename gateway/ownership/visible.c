#include "gateway/ownership/visible.h"

#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"

#include <string.h>

typedef struct {
    Context *context;
    ObjectKind kind;
} Listing;

static bool is_visible_entry(Json *entry, void *data) {
    const Listing *listing = data;
    const Context *context = listing->context;
    ObjectKind kind = listing->kind;
    Ownership ownership = ownership_of(context, kind, entry);
    if (ownership == OWNERSHIP_OWN)
        known_add(known_of(context), kind, object_id(kind, entry));
    /* The project's default network is left out, since the engine's is listed in its place. */
    return ownership >= OWNERSHIP_BUILT_IN &&
           !(kind == OBJECT_NETWORK &&
             text_equals(object_name(entry), context->judge.project->network));
}

void visible_filter_list(Context *context, ObjectKind kind, Json *entries) {
    json_filter(entries, is_visible_entry, &(Listing){context, kind});
}

static bool is_visible_member(Json *member, void *data) {
    Context *context = data;
    return known_has(known_of(context), OBJECT_CONTAINER, member->key) ||
           strings_match(&context->judge.policy->shared[OBJECT_CONTAINER], object_name(member));
}

bool visible_filter_members(Context *context, Json *network) {
    Json *members = json_get_folded(network, "Containers"), *own = NULL;
    if (!json_is(members, JSON_OBJECT) || !json_first(members))
        return true;
    if (!ownership_list_containers(context, false, &own))
        return false;
    JSON_EACH(container, own)
        known_add(known_of(context), OBJECT_CONTAINER, object_id(OBJECT_CONTAINER, container));
    json_filter(members, is_visible_member, context);
    return true;
}

bool visible_name_volumes_from(Context *context, Json *container) {
    JSON_EACH(source, JSON_AT(container, "HostConfig", "VolumesFrom")) {
        const char *text = json_text_or(source, "");
        const char *id = arena_slice(context->arena, text, strcspn(text, ":"));
        Object found;
        Ownership ownership = is_full_id(id)
                                  ? ownership_look_up(context, OBJECT_CONTAINER, id, &found)
                                  : OWNERSHIP_MISSING;
        if (ownership == OWNERSHIP_UNKNOWN)
            return false;
        if (ownership >= OWNERSHIP_SHARED)
            source->text =
                arena_format(context->arena, "%s%s", object_name(found.inspect), text + ID_LENGTH);
    }
    return true;
}

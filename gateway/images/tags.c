#include "gateway/images/tags.h"

#include "backends/engine/objects.h"
#include "common/base/url.h"
#include "common/system/files.h"
#include "gateway/images/dangling.h"
#include "policy/images/names.h"

#include <string.h>

/* Podman would store a short name under whichever image it finds for it, so it is always given a
 * full name. A new `localhost/` tag must also not hide the image that its short form means today.
 * *@known: *@current is already the answer. */
static bool choose_local_name(Context *context, const char *text, ImageName *name,
                              LocalImage *current, bool *known) {
    ImageName local = *name;
    if (!name->qualified &&
        !reference_judge(&context->judge, arena_format(context->arena, PODMAN_LOCAL "/%s", text),
                         &local))
        return false;
    if (context->dialect == DIALECT_LIBPOD)
        *name = local;
    const char *shorthand = names_local_shorthand(context->arena, &local);
    if (!shorthand)
        return true;
    if (!store_find(context, shorthand, current))
        return false;
    const char *meant = names_matching_tag(&context->judge, &current->tags, shorthand);
    if (text_equals(meant, reference_full(context->arena, &local)))
        *name = local;
    *known = !current->id || text_equals(meant, reference_full(context->arena, name));
    return *known || store_owns_tag(context, meant, current) ||
           names_refuse_foreign(&context->judge, "take the short name of", meant ? meant : text);
}

bool tags_may_set(Context *context, const char *text, const char **tag, LocalImage *current) {
    ImageName name;
    bool known = false;
    *current = (LocalImage){0};
    if (!reference_judge(&context->judge, text, &name))
        return false;
    if (name.digest)
        return judge_refuse(&context->judge, RULE_IMAGE_REFERENCE,
                            "%s has a digest; a new name is NAME[:TAG]", text);
    if (!names_may_take(&context->judge, &name) ||
        (context->engine->traits.local_short_names &&
         !choose_local_name(context, text, &name, current, &known)))
        return false;
    *tag = reference_full(context->arena, &name);
    if (!known && !store_find(context, *tag, current))
        return false;
    if (!current->id)
        return store_not_a_list(context, "move", *tag);
    return store_owns_tag(context, *tag, current) ||
           names_refuse_foreign(&context->judge, "move", *tag);
}

bool tags_check_early(Context *context, const char *text) {
    LocalImage current;
    return tags_may_set(context, text, &text, &current);
}

static bool set_tag(Context *context, const char *id, const char *tag) {
    const char *colon = strrchr(tag, ':');
    const char *repository = arena_slice(context->arena, tag, colon ? (size_t)(colon - tag) : 0);
    Json *answer = NULL;
    int status =
        context_ask(context, "POST",
                    native_path(context, "/images/%s/tag?repo=%s&tag=%s", id,
                                url_escaped(context->arena, repository), colon ? colon + 1 : ""),
                    NULL, &answer);
    return status == 201 || status == 200 || context_complain(context, status, answer);
}

/* *@previous: the image that had the tag, or NULL. */
static const char *move_tag(Context *context, const char *id, const char *text,
                            const char **previous) {
    SCOPED(file_close) int lock = store_lock(context);
    const char *tag = "";
    LocalImage current;
    if (lock < 0 || !tags_may_set(context, text, &tag, &current))
        return NULL;
    *previous = current.id;
    bool moves = !text_equals(current.id, id);
    /* The ledger records the old and the new image before the move, so that the tag stays the
     * project's after a crash. */
    store_note_tag(context, tag, id);
    if (moves && current.id)
        store_note(context, LEDGER_MOVING, tag, json_new_string(context->arena, current.id));
    store_save(context);
    if (moves && !set_tag(context, id, tag))
        return NULL;
    store_note_tag(context, tag, id);
    return tag;
}

const char *tags_set(Context *context, const char *id, const char *text) {
    return move_tag(context, id, text, &(const char *){NULL});
}

/* A build can give the very ID of an image of the user's. A new one has no name of any kind. */
static bool is_new(Context *context, const Adoption *adoption) {
    LocalImage image;
    if (adoption->is_base || !store_peek(context, adoption->id, &image))
        return false;
    return (!image.tags.count && json_is_empty(json_get(image.inspect, "RepoDigests"))) ||
           !store_is_unprotected(context, &image);
}

bool tags_adopt(Context *context, const Adoption *adoption) {
    const char *id = adoption->id;
    if (!store_made_image(context, id) && is_new(context, adoption))
        store_note_image(context, id);
    bool tagged = true, moved = false;
    for (size_t i = 0; tagged && i < adoption->texts->count; i++) {
        const char *previous = NULL,
                   *tag = move_tag(context, id, adoption->texts->items[i], &previous);
        tagged = tag;
        moved |= !text_equals(previous, id);
        if (tag && adoption->tags)
            strings_add(context->arena, adoption->tags, tag);
        if (tag && previous && !text_equals(previous, id) && adoption->by_buildkit)
            dangling_note_superseded(context, previous);
    }
    if (!tagged || !adoption->texts->count)
        store_save(context);
    else if (!moved && adoption->by_buildkit)
        dangling_drop_duplicate(context, id);
    dangling_remove_superseded(context);
    return tagged;
}

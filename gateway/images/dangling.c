#include "gateway/images/dangling.h"

#include "backends/engine/call.h"
#include "common/system/files.h"
#include "gateway/core/gateway.h"
#include "gateway/images/store.h"

#include <stdio.h>

static int change(Context *context, const char *method, const char *path) {
    return engine_ask(context->engine, context->arena, method, path, NULL, NULL);
}

/* Removing the duplicate by its own name would take the image's tags too. But any new tag replaces
 * it, so one is set and removed again. */
void dangling_drop_duplicate(Context *context, const char *id) {
    Arena *arena = context->arena;
    if (!context->engine->traits.containerd_store)
        return;
    const char *name = arena_format(arena, "localhost/magpie-%s", context->judge.project->id);
    if (change(context, "POST",
               arena_format(arena, "/images/%s/tag?repo=%s&tag=%s", id, name, id)) == 201)
        change(context, "DELETE", arena_format(arena, "/images/%s:%s?noprune=true", name, id));
}

void dangling_note_superseded(Context *context, const char *id) {
    struct Images *images = context->gateway->images;
    if (context->engine->traits.containerd_store && store_made_image(context, id))
        (void)snprintf(images->superseded[images->superseded_added++ % SUPERSEDED_KEPT],
                       sizeof *images->superseded, "%s", id);
}

/* False if the image could not be removed yet, so that it is worth trying again later. */
static bool remove_if_nameless(Context *context, const char *id) {
    LocalImage image;
    if (!store_peek(context, id, &image))
        return false;
    if (image.tags.count)
        return true;
    if (image.id && change(context, "DELETE",
                           arena_format(context->arena, "/images/%s?noprune=true", id)) != 200)
        return false;
    store_note(context, LEDGER_IMAGES, id, NULL);
    return true;
}

void dangling_remove_superseded(Context *context) {
    SCOPED(file_close) int lock = -1;
    for (size_t i = 0; context->engine->traits.containerd_store && i < SUPERSEDED_KEPT; i++) {
        char *slot = context->gateway->images->superseded[i];
        if (!*slot || (lock < 0 && (lock = store_try_lock(context)) < 0))
            continue;
        const char *id = arena_copy(context->arena, slot);
        if (remove_if_nameless(context, id) && text_equals(slot, id))
            *slot = '\0';
    }
}

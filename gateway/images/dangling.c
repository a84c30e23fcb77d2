#include "gateway/images/dangling.h"

#include "common/system/files.h"

#include <stdio.h>

static int order(const Store *store, const char *method, const char *path) {
    return engine_ask(store->engine, store->arena, method, path, NULL, NULL);
}

/* Removing the twin by its own name would take the image's tags too. Any new tag replaces it. */
void dangling_drop_twin(const Store *store, const char *id) {
    Arena *arena = store->arena;
    if (!store->engine->traits.containerd_store)
        return;
    const char *name = arena_format(arena, "localhost/magpie-%s", store->judge->project->id);
    if (order(store, "POST", arena_format(arena, "/images/%s/tag?repo=%s&tag=%s", id, name, id)) ==
        201)
        order(store, "DELETE", arena_format(arena, "/images/%s:%s?noprune=true", name, id));
}

void dangling_note_superseded(const Store *store, const char *id) {
    struct Images *images = store->gateway->images;
    if (store->engine->traits.containerd_store && store_made_image(store, id))
        (void)snprintf(images->superseded[images->superseded_added++ % SUPERSEDED_KEPT],
                       sizeof *images->superseded, "%s", id);
}

/* False while it is worth trying again. */
static bool remove_if_nameless(const Store *store, const char *id) {
    LocalImage image;
    if (!store_peek(store, id, &image))
        return false;
    if (image.tags.count)
        return true;
    if (image.id &&
        order(store, "DELETE", arena_format(store->arena, "/images/%s?noprune=true", id)) != 200)
        return false;
    store_note(store, LEDGER_IMAGES, id, NULL);
    return true;
}

void dangling_remove_superseded(const Store *store) {
    SCOPED(file_close) int lock = -1;
    for (size_t i = 0; store->engine->traits.containerd_store && i < SUPERSEDED_KEPT; i++) {
        char *slot = store->gateway->images->superseded[i];
        if (!*slot || (lock < 0 && (lock = store_try_lock(store)) < 0))
            continue;
        const char *id = arena_copy(store->arena, slot);
        if (remove_if_nameless(store, id) && text_equals(slot, id))
            *slot = '\0';
    }
}

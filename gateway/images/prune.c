/* A prune is a list, then removals without force, of images that are the project's alone. */
#include "common/base/url.h"
#include "common/system/files.h"
#include "gateway/images/handlers.h"
#include "gateway/images/removal.h"
#include "policy/routes/prune_filter.h"

#include <time.h>

typedef struct {
    Store store;
    Json *items; /* of the reply */
    int64_t space;
} Prune;

static void report(Prune *prune, const LocalImage *image, const Json *answer) {
    Arena *arena = prune->store.arena;
    int64_t size = json_integer_or(json_get(image->inspect, "Size"), 0);
    int64_t shared = json_integer_or(json_get(image->inspect, "SharedSize"), 0);
    bool deleted = false;
    JSON_EACH(item, answer) {
        deleted |= !json_is_empty(json_get(item, "Deleted"));
        if (prune->store.dialect == DIALECT_DOCKER)
            json_push(prune->items, json_clone(arena, item));
    }
    if (!deleted)
        return;
    size -= shared > 0 ? shared : 0;
    prune->space += size;
    if (prune->store.dialect == DIALECT_LIBPOD) {
        Json *item = json_push(prune->items, json_new(arena, JSON_OBJECT));
        json_set_string(arena, item, "Id", image->id);
        json_set(item, "Size", json_new_integer(arena, size));
    }
}

static void remove_image(Prune *prune, const LocalImage *image, Removal *removal) {
    const Store *store = &prune->store;
    const char *id = image->id;
    Strings names = image->tags.count ? image->tags : (Strings){&id, 1};
    if (!removal_judge(store, image, NULL, removal))
        return;
    for (size_t i = 0; i < names.count; i++) {
        Json *answer = NULL;
        const char *name = url_escaped(store->arena, names.items[i]);
        if (store_ask(store, "DELETE", arena_format(store->arena, "/images/%s", name), &answer) ==
            200)
            report(prune, image, answer);
    }
}

bool images_prune(Exchange *exchange) {
    Prune prune = {.store = store_of(exchange), .items = json_new(exchange->arena, JSON_ARRAY)};
    const Store *store = &prune.store;
    PruneFilter filter;
    if (!prune_filter_read(&exchange->judge, &exchange->request, (double)time(NULL), &filter))
        return false;
    SCOPED(file_close) int lock = store_lock(store);
    Strings used = {0};
    Json *images =
        lock >= 0 && removal_list_used(store, true, &used) ? removal_list_images(store) : NULL;
    Removal removal = {0};
    JSON_EACH(entry, images) {
        LocalImage image = store_describe(store, entry);
        if (!store->judge->verdict.status && store_made_image(store, image.id) &&
            (filter.tagged_images || !image.tags.count) && removal_is_own(store, &image) &&
            !strings_have(&used, image.id) &&
            prune_filter_selects(&filter, json_get(entry, "Labels"), json_get(entry, "Created"))) {
            exchange_note_change(exchange);
            remove_image(&prune, &image, &removal);
        }
    }
    removal_settle(store, &removal);
    file_close(&lock);
    if (store->judge->verdict.status)
        return false;
    exchange->outcome = strings_join(store->arena, &removal.ids, " ");
    if (store->dialect == DIALECT_LIBPOD)
        return exchange_answer_json(exchange, 200, prune.items);
    Json *summary = json_new(store->arena, JSON_OBJECT);
    json_set(summary, "ImagesDeleted", prune.items);
    json_set(summary, "SpaceReclaimed", json_new_integer(store->arena, prune.space));
    return exchange_answer_json(exchange, 200, summary);
}

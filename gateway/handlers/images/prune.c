/* A prune is a list, then removals without force, of images that are the project's alone. */
#include "common/base/url.h"
#include "common/system/files.h"
#include "gateway/handlers/images/handlers.h"
#include "gateway/images/removal.h"
#include "policy/routes/prune_filter.h"

#include <time.h>

typedef struct {
    Context *context;
    Json *items; /* of the reply */
    int64_t space;
} Prune;

static void report(Prune *prune, const LocalImage *image, const Json *answer) {
    Arena *arena = prune->context->arena;
    int64_t size = json_integer_or(json_get(image->inspect, "Size"), 0);
    int64_t shared = json_integer_or(json_get(image->inspect, "SharedSize"), 0);
    bool deleted = false;
    JSON_EACH(item, answer) {
        deleted |= !json_is_empty(json_get(item, "Deleted"));
        if (prune->context->dialect == DIALECT_DOCKER)
            json_push(prune->items, json_clone(arena, item));
    }
    if (!deleted)
        return;
    size -= shared > 0 ? shared : 0;
    prune->space += size;
    if (prune->context->dialect == DIALECT_LIBPOD) {
        Json *item = json_push(prune->items, json_new(arena, JSON_OBJECT));
        json_set_string(arena, item, "Id", image->id);
        json_set(item, "Size", json_new_integer(arena, size));
    }
}

static void remove_image(Prune *prune, const LocalImage *image, Removal *removal) {
    Context *context = prune->context;
    const char *id = image->id;
    Strings names = image->tags.count ? image->tags : (Strings){&id, 1};
    if (!removal_judge(context, image, NULL, removal))
        return;
    for (size_t i = 0; i < names.count; i++) {
        Json *answer = NULL;
        const char *name = url_escaped(context->arena, names.items[i]);
        if (context_ask(context, "DELETE", arena_format(context->arena, "/images/%s", name), NULL,
                        &answer) == 200)
            report(prune, image, answer);
    }
}

bool images_prune(Exchange *exchange) {
    Context *context = &exchange->context;
    Prune prune = {.context = context, .items = json_new(context->arena, JSON_ARRAY)};
    PruneFilter filter;
    if (!prune_filter_read(&context->judge, &exchange->request, (double)time(NULL), &filter))
        return false;
    SCOPED(file_close) int lock = store_lock(context);
    Strings used = {0};
    Json *images =
        lock >= 0 && removal_list_used(context, true, &used) ? removal_list_images(context) : NULL;
    Removal removal = {0};
    JSON_EACH(entry, images) {
        LocalImage image = store_describe(context, entry);
        if (!context->judge.verdict.status && store_made_image(context, image.id) &&
            (filter.tagged_images || !image.tags.count) && removal_is_own(context, &image) &&
            !strings_have(&used, image.id) &&
            prune_filter_selects(&filter, json_get(entry, "Labels"), json_get(entry, "Created"))) {
            exchange_note_change(exchange);
            remove_image(&prune, &image, &removal);
        }
    }
    removal_settle(context, &removal);
    file_close(&lock);
    if (context->judge.verdict.status)
        return false;
    exchange->outcome = strings_join(context->arena, &removal.ids, " ");
    if (context->dialect == DIALECT_LIBPOD)
        return exchange_answer_json(exchange, 200, prune.items);
    Json *summary = json_new(context->arena, JSON_OBJECT);
    json_set(summary, "ImagesDeleted", prune.items);
    json_set(summary, "SpaceReclaimed", json_new_integer(context->arena, prune.space));
    return exchange_answer_json(exchange, 200, summary);
}

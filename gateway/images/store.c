#include "gateway/images/store.h"

#include "backends/engine/backend.h"
#include "backends/engine/objects.h"
#include "common/base/path.h"
#include "common/base/url.h"
#include "common/system/files.h"
#include "gateway/core/gateway.h"
#include "policy/images/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

enum {
    LOCK_RETRY_MS = 10,
    LOCK_PATIENCE_MS = 30 * 60 * 1000
};

Json *store_list(Context *context, const char *path) {
    Json *list = NULL;
    return context_fetch(context, path, &list) &&
                   (json_is(list, JSON_ARRAY) || context_complain(context, 200, NULL))
               ? list
               : NULL;
}

LocalImage store_describe(Context *context, Json *image) {
    LocalImage described = {
        .id = progress_bare_id(context->arena, json_text(json_get(image, "Id"))), .inspect = image};
    JSON_EACH(tag, json_get(image, "RepoTags")) {
        const char *text = json_text_or(tag, "");
        ImageName name;
        /* A tag that cannot be parsed still counts, as somebody else's. */
        if (!text_equals(text, "<none>:<none>"))
            strings_add(context->arena, &described.tags,
                        reference_parse(context->arena, text, &name)
                            ? reference_full(context->arena, &name)
                            : text);
    }
    return described;
}

bool store_find(Context *context, const char *text, LocalImage *image) {
    Json *answer = NULL;
    int status = context_ask(
        context, "GET", native_path(context, "/images/%s/json", url_escaped(context->arena, text)),
        NULL, &answer);
    *image = status == 200 ? store_describe(context, answer) : (LocalImage){.inspect = answer};
    return image->id || status == 404 || context_complain(context, status, answer);
}

bool store_find_variant(Context *context, const char *text, const Json *platform, Json **inspect) {
    Arena *arena = context->arena;
    bool by_platform = context->engine->traits.inspects_variants;
    const char *path = native_path(
        context, "/images/%s/json%s%s", url_escaped(arena, text), by_platform ? "?platform=" : "",
        by_platform ? url_escaped(arena, json_encode(arena, platform)) : "");
    int status = context_ask(context, "GET", path, NULL, inspect);
    if (status != 200 && status != 404)
        return context_complain(context, status, *inspect);
    if (status == 404 ||
        (!by_platform && !text_equals(json_text(json_get(*inspect, "Architecture")),
                                      json_text_or(json_get(platform, "architecture"), ""))))
        *inspect = NULL;
    return true;
}

bool store_not_a_list(Context *context, const char *verb, const char *text) {
    const Backend *backend = context->engine->backend;
    bool found = false;
    return (!backend->find_manifest_list || backend->find_manifest_list(context, text, &found)) &&
           (!found || names_refuse_foreign(&context->judge, verb, text));
}

const Json *store_recall(Context *context, LedgerSection section, const char *key) {
    return ledger_get(context->gateway->images->file.ledger, context->engine->traits.kind, section,
                      key);
}

bool store_tag_is_writable(Context *context, const char *tag, const LocalImage *image) {
    const Json *labels = JSON_AT(image->inspect, "Config", "Labels");
    ImageName name;
    return reference_parse(context->arena, tag, &name) &&
           names_is_writable(&context->judge, &name,
                             labels ? labels : json_get(image->inspect, "Labels"));
}

bool store_owns_tag(Context *context, const char *tag, const LocalImage *image) {
    return text_equals(json_text(store_recall(context, LEDGER_TAGS, tag)), image->id) ||
           text_equals(json_text(store_recall(context, LEDGER_MOVING, tag)), image->id) ||
           store_tag_is_writable(context, tag, image);
}

bool store_made_image(Context *context, const char *id) {
    return json_is_true(store_recall(context, LEDGER_IMAGES, id));
}

void store_note(Context *context, LedgerSection section, const char *key, const Json *value) {
    if (!context->arena->failed)
        ledger_file_put(&context->gateway->images->file, context->engine->traits.kind, section, key,
                        value);
}

void store_note_tag(Context *context, const char *tag, const char *id) {
    store_note(context, LEDGER_MOVING, tag, NULL);
    store_note(context, LEDGER_TAGS, tag, id ? json_new_string(context->arena, id) : NULL);
}

void store_note_image(Context *context, const char *id) {
    store_note(context, LEDGER_IMAGES, id, json_new_bool(context->arena, true));
}

void store_save(Context *context) {
    ledger_file_save(&context->gateway->images->file);
}

bool store_peek(Context *context, const char *text, LocalImage *image) {
    Verdict before = context->judge.verdict;
    bool answered = store_find(context, text, image);
    context->judge.verdict = before;
    return answered;
}

bool store_is_unprotected(Context *context, const LocalImage *image) {
    for (size_t i = 0; i < image->tags.count; i++)
        if (!store_owns_tag(context, image->tags.items[i], image))
            return false;
    return image->id && !store_made_image(context, image->id);
}

bool store_list_unprotected(Context *context, Strings *ids) {
    Json *images = store_list(context, native_path(context, "/images/json?all=true"));
    JSON_EACH(entry, images) {
        LocalImage image = store_describe(context, entry);
        if (store_is_unprotected(context, &image))
            strings_add(context->arena, ids, image.id);
    }
    return images;
}

void store_record(Context *context, const char *text, const Strings *unprotected) {
    LocalImage image;
    if (!store_peek(context, text, &image) || !image.id)
        return;
    const char *tag = strings_have(&image.tags, text)
                          ? text
                          : names_matching_tag(&context->judge, &image.tags, text);
    if (tag)
        store_note_tag(context, tag, image.id);
    if (!strings_have(unprotected, image.id))
        store_note_image(context, image.id);
    store_save(context);
}

/* The lock is on the folder that holds every project's state, which all the user's gateways
 * share. */
int store_try_lock(Context *context) {
    SCOPED(arena_deinit) Arena arena = {0};
    int fd = open(path_parent(&arena, context->gateway->state_directory),
                  O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    int error = -errno;
    file_close(&fd);
    return error;
}

int store_lock(Context *context) {
    int fd = store_try_lock(context);
    for (int waited = 0; fd == -EWOULDBLOCK && waited < LOCK_PATIENCE_MS; waited += LOCK_RETRY_MS) {
        task_sleep(LOCK_RETRY_MS);
        fd = store_try_lock(context);
    }
    if (fd < 0)
        judge_fail(&context->judge, 503, "cannot lock the image store: %s", strerror(-fd));
    return fd;
}

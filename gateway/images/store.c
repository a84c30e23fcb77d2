#include "gateway/images/store.h"

#include "common/base/path.h"
#include "common/base/url.h"
#include "common/system/files.h"
#include "gateway/images/dangling.h"
#include "policy/images/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

enum {
    LOCK_RETRY_MS = 10,
    LOCK_PATIENCE_MS = 30 * 60 * 1000
};

Store store_open(Gateway *gateway, Engine *engine, Judge *judge, Dialect dialect) {
    return (Store){.gateway = gateway,
                   .engine = engine,
                   .judge = judge,
                   .arena = judge->arena,
                   .dialect = dialect,
                   .podman = engine->traits.kind == ENGINE_PODMAN};
}

Store store_of(Exchange *exchange) {
    return store_open(exchange->gateway, exchange->engine, &exchange->judge,
                      exchange->request.dialect);
}

int store_ask(const Store *store, const char *method, const char *path, Json **answer) {
    int status = engine_ask(store->engine, store->arena, method, path, NULL, answer);
    if (status > 0 && !store->arena->failed)
        return status;
    judge_fail(store->judge, 502, "the engine did not answer about an image: %s",
               engine_complaint(store->arena, status < 0 ? status : -ENOMEM, NULL));
    return 0;
}

bool store_complain(const Store *store, int status, const Json *answer) {
    return judge_fail(store->judge, status >= 400 ? status : 502, "the engine says: %s",
                      engine_complaint(store->arena, status, answer));
}

Json *store_list(const Store *store, const char *path) {
    Json *list = NULL;
    int status = store_ask(store, "GET", path, &list);
    if (status == 200 && json_is(list, JSON_ARRAY))
        return list;
    store_complain(store, status, list);
    return NULL;
}

LocalImage store_describe(const Store *store, Json *image) {
    LocalImage described = {.id = progress_bare_id(store->arena, json_text(json_get(image, "Id"))),
                            .inspect = image};
    JSON_EACH(tag, json_get(image, "RepoTags")) {
        const char *text = json_text_or(tag, "");
        ImageName name;
        /* One that cannot be read still counts, as somebody else's. */
        if (!text_equals(text, "<none>:<none>"))
            strings_add(store->arena, &described.tags,
                        reference_parse(store->arena, text, &name)
                            ? reference_full(store->arena, &name)
                            : text);
    }
    return described;
}

bool store_find(const Store *store, const char *text, LocalImage *image) {
    Json *answer = NULL;
    int status =
        store_ask(store, "GET",
                  arena_format(store->arena, "%s/images/%s/json", store->podman ? "/libpod" : "",
                               url_escaped(store->arena, text)),
                  &answer);
    *image = status == 200 ? store_describe(store, answer) : (LocalImage){.inspect = answer};
    return image->id || status == 404 || store_complain(store, status, answer);
}

bool store_find_variant(const Store *store, const char *text, const Json *platform,
                        Json **inspect) {
    Arena *arena = store->arena;
    const EngineTraits *engine = &store->engine->traits;
    bool by_platform = engine->containerd_store && engine->api_version >= VERSION(1, 49, 0);
    const char *path =
        arena_format(arena, "%s/images/%s/json%s%s", store->podman ? "/libpod" : "",
                     url_escaped(arena, text), by_platform ? "?platform=" : "",
                     by_platform ? url_escaped(arena, json_encode(arena, platform)) : "");
    int status = store_ask(store, "GET", path, inspect);
    if (status != 200 && status != 404)
        return store_complain(store, status, *inspect);
    if (status == 404 ||
        (!by_platform && !text_equals(json_text(json_get(*inspect, "Architecture")),
                                      json_text_or(json_get(platform, "architecture"), ""))))
        *inspect = NULL;
    return true;
}

bool store_not_a_list(const Store *store, const char *verb, const char *text) {
    if (!store->podman)
        return true;
    int status = store_ask(
        store, "GET",
        arena_format(store->arena, "/libpod/manifests/%s/exists", url_escaped(store->arena, text)),
        NULL);
    return status == 404 || (status == 204 ? names_refuse_foreign(store->judge, verb, text)
                                           : store_complain(store, status, NULL));
}

const Json *store_recall(const Store *store, LedgerSection section, const char *key) {
    return ledger_get(store->gateway->images->file.ledger, store->engine->traits.kind, section,
                      key);
}

bool store_tag_is_writable(const Store *store, const char *tag, const LocalImage *image) {
    const Json *labels = JSON_AT(image->inspect, "Config", "Labels");
    ImageName name;
    return reference_parse(store->arena, tag, &name) &&
           names_is_writable(store->judge, &name,
                             labels ? labels : json_get(image->inspect, "Labels"));
}

bool store_owns_tag(const Store *store, const char *tag, const LocalImage *image) {
    return text_equals(json_text(store_recall(store, LEDGER_TAGS, tag)), image->id) ||
           text_equals(json_text(store_recall(store, LEDGER_MOVING, tag)), image->id) ||
           store_tag_is_writable(store, tag, image);
}

bool store_made_image(const Store *store, const char *id) {
    return json_is_true(store_recall(store, LEDGER_IMAGES, id));
}

void store_note(const Store *store, LedgerSection section, const char *key, const Json *value) {
    if (!store->arena->failed)
        ledger_file_put(&store->gateway->images->file, store->engine->traits.kind, section, key,
                        value);
}

void store_note_tag(const Store *store, const char *tag, const char *id) {
    store_note(store, LEDGER_MOVING, tag, NULL);
    store_note(store, LEDGER_TAGS, tag, id ? json_new_string(store->arena, id) : NULL);
}

void store_note_image(const Store *store, const char *id) {
    store_note(store, LEDGER_IMAGES, id, json_new_bool(store->arena, true));
}

void store_save(const Store *store) {
    ledger_file_save(&store->gateway->images->file);
}

bool store_peek(const Store *store, const char *text, LocalImage *image) {
    Judge aside = *store->judge;
    Store quiet = *store;
    quiet.judge = &aside;
    return store_find(&quiet, text, image);
}

/* Whether the image is the user's, yet would go with the project's tags or with none. */
static bool is_unprotected(const Store *store, const LocalImage *image) {
    for (size_t i = 0; i < image->tags.count; i++)
        if (!store_owns_tag(store, image->tags.items[i], image))
            return false;
    return image->id && !store_made_image(store, image->id);
}

bool store_list_unprotected(const Store *store, Strings *ids) {
    Json *images =
        store_list(store, store->podman ? "/libpod/images/json?all=true" : "/images/json?all=true");
    JSON_EACH(entry, images) {
        LocalImage image = store_describe(store, entry);
        if (is_unprotected(store, &image))
            strings_add(store->arena, ids, image.id);
    }
    return images;
}

void store_record(const Store *store, const char *text, const Strings *unprotected) {
    LocalImage image;
    if (!store_peek(store, text, &image) || !image.id)
        return;
    const char *tag = strings_have(&image.tags, text)
                          ? text
                          : names_matching_tag(store->judge, &image.tags, text);
    if (tag)
        store_note_tag(store, tag, image.id);
    if (!strings_have(unprotected, image.id))
        store_note_image(store, image.id);
    store_save(store);
}

/* The folder that holds every project's state is what all the user's gateways have in common. */
int store_try_lock(const Store *store) {
    SCOPED(arena_deinit) Arena arena = {0};
    int fd = open(path_parent(&arena, store->gateway->state_directory),
                  O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    int error = -errno;
    file_close(&fd);
    return error;
}

int store_lock(const Store *store) {
    int fd = store_try_lock(store);
    for (int waited = 0; fd == -EWOULDBLOCK && waited < LOCK_PATIENCE_MS; waited += LOCK_RETRY_MS) {
        task_sleep(LOCK_RETRY_MS);
        fd = store_try_lock(store);
    }
    if (fd < 0)
        judge_fail(store->judge, 503, "cannot lock the image store: %s", strerror(-fd));
    return fd;
}

/* Podman would file a short name by whatever it finds under it, so it is always given a full one.
 * A new `localhost/` tag must not hide the image that its shorthand means today either. */
static bool choose_podman_tag(const Store *store, const char *text, ImageName *name,
                              LocalImage *current, bool *known) {
    ImageName local = *name;
    if (!name->qualified &&
        !reference_judge(store->judge, arena_format(store->arena, PODMAN_LOCAL "/%s", text),
                         &local))
        return false;
    if (store->dialect == DIALECT_LIBPOD)
        *name = local;
    const char *shorthand = names_local_shorthand(store->arena, &local);
    if (!shorthand)
        return true;
    if (!store_find(store, shorthand, current))
        return false;
    const char *meant = names_matching_tag(store->judge, &current->tags, shorthand);
    if (text_equals(meant, reference_full(store->arena, &local)))
        *name = local;
    *known = !current->id || text_equals(meant, reference_full(store->arena, name));
    return *known || store_owns_tag(store, meant, current) ||
           names_refuse_foreign(store->judge, "take the short name of", meant ? meant : text);
}

bool store_may_tag(const Store *store, const char *text, const char **tag, LocalImage *current) {
    ImageName name;
    bool known = false;
    *current = (LocalImage){0};
    if (!reference_judge(store->judge, text, &name))
        return false;
    if (name.digest)
        return judge_refuse(store->judge, RULE_IMAGE_REFERENCE,
                            "%s has a digest; a new name is NAME[:TAG]", text);
    if (!names_may_take(store->judge, &name) ||
        (store->podman && !choose_podman_tag(store, text, &name, current, &known)))
        return false;
    *tag = reference_full(store->arena, &name);
    if (!known && !store_find(store, *tag, current))
        return false;
    if (!current->id)
        return store_not_a_list(store, "move", *tag);
    return store_owns_tag(store, *tag, current) || names_refuse_foreign(store->judge, "move", *tag);
}

bool store_foresee_tag(const Store *store, const char *text) {
    LocalImage current;
    return store_may_tag(store, text, &text, &current);
}

static bool set_tag(const Store *store, const char *id, const char *tag) {
    const char *colon = strrchr(tag, ':');
    const char *repository = arena_slice(store->arena, tag, colon ? (size_t)(colon - tag) : 0);
    Json *answer = NULL;
    int status =
        store_ask(store, "POST",
                  arena_format(store->arena, "%s/images/%s/tag?repo=%s&tag=%s",
                               store->podman ? "/libpod" : "", id,
                               url_escaped(store->arena, repository), colon ? colon + 1 : ""),
                  &answer);
    return status == 201 || status == 200 || store_complain(store, status, answer);
}

/* *@previous: the image that had the tag, or NULL. */
static const char *move_tag(const Store *store, const char *id, const char *text,
                            const char **previous) {
    SCOPED(file_close) int lock = store_lock(store);
    const char *tag = "";
    LocalImage current;
    if (lock < 0 || !store_may_tag(store, text, &tag, &current))
        return NULL;
    *previous = current.id;
    bool moves = !text_equals(current.id, id);
    /* Written ahead, with both ends of the move: a crash then costs the project nothing. */
    store_note_tag(store, tag, id);
    if (moves && current.id)
        store_note(store, LEDGER_MOVING, tag, json_new_string(store->arena, current.id));
    store_save(store);
    if (moves && !set_tag(store, id, tag))
        return NULL;
    store_note_tag(store, tag, id);
    return tag;
}

const char *store_tag(const Store *store, const char *id, const char *text) {
    return move_tag(store, id, text, &(const char *){NULL});
}

/* A build can give the very ID of an image of the user's. A new one has no name of any kind. */
static bool is_new(const Store *store, const Adoption *adoption) {
    LocalImage image;
    if (adoption->is_base || !store_peek(store, adoption->id, &image))
        return false;
    return (!image.tags.count && json_is_empty(json_get(image.inspect, "RepoDigests"))) ||
           !is_unprotected(store, &image);
}

bool store_adopt(const Store *store, const Adoption *adoption) {
    const char *id = adoption->id;
    if (!store_made_image(store, id) && is_new(store, adoption))
        store_note_image(store, id);
    bool tagged = true, moved = false;
    for (size_t i = 0; tagged && i < adoption->texts->count; i++) {
        const char *previous = NULL,
                   *tag = move_tag(store, id, adoption->texts->items[i], &previous);
        tagged = tag;
        moved |= !text_equals(previous, id);
        if (tag && adoption->tags)
            strings_add(store->arena, adoption->tags, tag);
        if (tag && previous && !text_equals(previous, id) && adoption->by_buildkit)
            dangling_note_superseded(store, previous);
    }
    if (!tagged || !adoption->texts->count)
        store_save(store);
    else if (!moved && adoption->by_buildkit)
        dangling_drop_twin(store, id);
    dangling_remove_superseded(store);
    return tagged;
}

/* Looks for links in an image, through a container without mounts that is never started. */
#include "backends/engine/backend.h"
#include "backends/engine/call.h"
#include "backends/engine/objects.h"
#include "backends/pins/pins.h"
#include "common/base/path.h"
#include "common/base/url.h"
#include "policy/images/platform.h"

#include <sodium.h>
#include <string.h>

static Json *decode_stat(const Pinning *pinning, const char *header) {
    Arena *arena = pinning->context->arena;
    int variant = pinning->context->engine->backend->url_safe_path_stat
                      ? sodium_base64_VARIANT_URLSAFE
                      : sodium_base64_VARIANT_ORIGINAL;
    size_t length = strlen(header);
    char *text = arena_alloc(arena, length + 1);
    if (!text || sodium_base642bin((unsigned char *)text, length, header, length, NULL, &length,
                                   NULL, variant) != 0)
        return NULL;
    return json_parse_reply(arena, (Bytes){text, length});
}

/* *@leads_to stays NULL unless @path is a link. */
static bool read_link(Pinning *pinning, const char *path, const char **leads_to) {
    Arena *arena = pinning->context->arena;
    const char *target = arena_format(arena, "/containers/%s/archive?path=%s", pinning->helper,
                                      url_escaped(arena, path));
    EngineRequest request = {.method = "HEAD",
                             .target = engine_target(pinning->context->engine, arena, target)};
    Reply reply = {0};
    int error = engine_call(pinning->context->engine, arena, &request, &reply);
    const char *header = reply_header(arena, &reply, "X-Docker-Container-Path-Stat");
    if (!error && !header && reply.status == 404)
        return true;
    const Json *stat = header ? decode_stat(pinning, header) : NULL;
    if (error)
        return context_engine_failed(pinning->context, error);
    if (!stat)
        return judge_fail(&pinning->context->judge, 502, "cannot look at %s in the container: %s",
                          path, engine_complaint(arena, reply.status, NULL));
    /* For a path that is not a link, Docker gives no target and Podman gives the path itself. */
    const char *found = json_text_or(json_get(stat, "linkTarget"), "");
    if (*found && !text_equals(path_clean(arena, found), path))
        *leads_to = found;
    return true;
}

/* An index can hold two variants for one platform. */
static bool has_variant(Pinning *pinning, const Json *variant) {
    const char *path =
        arena_format(pinning->context->arena, "/containers/%s/json", pinning->helper);
    const Json *helper =
        pins_request(pinning->context, "check the mount targets", "GET", path, NULL);
    return text_equals(json_text(JSON_AT(helper, "ImageManifestDescriptor", "digest")),
                       json_text_or(json_get(variant, "digest"), "")) ||
           judge_fail(&pinning->context->judge, 409,
                      "the image has several variants for the container's platform; create the "
                      "container again");
}

bool pins_probe_image(Pinning *pinning, const char *image, const Json *variant,
                      const Strings *paths, const char **link, const char **leads_to) {
    Arena *arena = pinning->context->arena;
    Json *body = json_new(arena, JSON_OBJECT), *labels = pinning_labels(pinning);
    json_set_string(arena, labels, LABEL_ROOT, "");
    json_set(body, "Labels", labels);
    json_set_string(arena, body, "Image", image);
    json_set_string(arena, body, "WorkingDir", "/");
    json_push(json_ensure(arena, body, "Entrypoint", JSON_ARRAY), json_new_string(arena, "/none"));
    json_set_string(arena, json_ensure(arena, body, "HostConfig", JSON_OBJECT), "NetworkMode",
                    "none");
    const Json *platform = json_get(variant, "platform");
    const char *path =
        arena_format(arena, "/containers/create?platform=%s",
                     platform ? url_escaped(arena, platform_spell(arena, platform)) : "");
    const Json *made =
        pins_request(pinning->context, "check the mount targets", "POST", path, body);
    if (!made)
        return false;
    pinning->helper = url_escaped(arena, json_text_or(json_get(made, "Id"), "-"));
    bool answered = !variant || has_variant(pinning, variant);
    *link = *leads_to = NULL;
    for (size_t i = 0; answered && !*link && i < paths->count; i++) {
        answered = read_link(pinning, paths->items[i], leads_to);
        *link = *leads_to ? paths->items[i] : NULL;
    }
    container_remove(pinning->context->engine, pinning->helper);
    pinning->helper = NULL;
    return answered;
}

bool pins_probe_container(Pinning *pinning, const char *id, const Strings *paths, const char **link,
                          const char **leads_to) {
    Arena *arena = pinning->context->arena;
    const char *target = arena_format(arena, "/commit?container=%s&pause=false", id);
    EngineRequest commit = {.method = "POST",
                            .target = engine_target(pinning->context->engine, arena, target),
                            .json = json_new(arena, JSON_OBJECT),
                            .patient = true};
    Reply reply = {0};
    int error = engine_call(pinning->context->engine, arena, &commit, &reply);
    if (error)
        return context_engine_failed(pinning->context, error);
    const Json *answer = json_parse_reply(arena, reply.body);
    const char *image = json_text(json_get(answer, "Id"));
    if (!image)
        return judge_fail(&pinning->context->judge, 502, "cannot check the mount targets: %s",
                          engine_complaint(arena, reply.status, answer));
    bool answered = pins_probe_image(pinning, image, NULL, paths, link, leads_to);
    engine_ask(pinning->context->engine, arena, "DELETE",
               arena_format(arena, "/images/%s?noprune=true", url_escaped(arena, image)), NULL,
               NULL);
    return answered;
}

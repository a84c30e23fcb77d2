#include "policy/images/names.h"

#include "common/base/path.h"
#include "policy/images/official.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

bool names_pull_is_open(const Policy *policy) {
    return strings_have(&policy->images.pull, "*");
}

bool names_may_pull(Judge *judge, const ImageName *name) {
    return reference_matches(judge->arena, name, &judge->policy->images.pull) ||
           judge_refuse(judge, RULE_IMAGE_PULL,
                        "%s is not among the images that this project may pull; ask the user to "
                        "pull it, or to add it to `images.pull`",
                        reference_full(judge->arena, name));
}

bool names_may_push(Judge *judge, const ImageName *name) {
    return reference_matches(judge->arena, name, &judge->policy->allow.push) ||
           judge_refuse(judge, RULE_IMAGE_PUSH,
                        "this project may not push %s; ask the user to push it, or to add it to "
                        "`allow.push`",
                        reference_full(judge->arena, name));
}

static bool some_pattern_reaches(Arena *arena, const Strings *patterns, const char *registry) {
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        const char *first = arena_slice(arena, pattern, strcspn(pattern, "/"));
        bool on_hub = !strchr(pattern, '/') || !reference_starts_with_registry(pattern);
        if (fnmatch(first, registry, 0) == 0 || (on_hub && text_equals(registry, DOCKER_HUB)))
            return true;
    }
    return false;
}

bool names_may_contact(Judge *judge, const char *registry) {
    if (!reference_is_registry(registry))
        return judge_refuse(judge, RULE_IMAGE_REFERENCE,
                            "\"%s\" is not a registry; write HOST[:PORT]", registry);
    return some_pattern_reaches(judge->arena, &judge->policy->images.pull, registry) ||
           some_pattern_reaches(judge->arena, &judge->policy->allow.push, registry) ||
           judge_refuse(judge, RULE_IMAGE_PULL,
                        "this project has no use for the registry %s; ask the user to add its "
                        "images to `images.pull`",
                        registry);
}

bool names_may_skip_tls(Judge *judge, const char *registry) {
    const char *host = arena_slice(judge->arena, registry, strcspn(registry, ":"));
    return text_equals(host, "localhost") || text_starts(registry, "[::1]") ||
           text_made_of(text_after(host, "127."), TEXT_DIGITS ".") ||
           judge_refuse(judge, RULE_DENIED_QUERY,
                        "--tls-verify=false is for registries on the loopback, and %s is not; ask "
                        "the user to mark it insecure in registries.conf",
                        registry);
}

const char *names_login_registry(Arena *arena, const char *address) {
    if (text_starts(address, "https://") || text_starts(address, "http://"))
        address = strstr(address, "//") + 2;
    const char *host = arena_slice(arena, address, strcspn(address, "/"));
    return !*host || text_among(host, "index.docker.io registry-1.docker.io") ? DOCKER_HUB : host;
}

/* The name that Compose derives from the project's folder. */
static const char *compose_project(const Judge *judge) {
    Text name = {.arena = judge->arena};
    for (const char *next = path_name(judge->project->root); *next; next++) {
        char lower = (char)tolower((unsigned char)*next);
        if (strchr(name.length ? TEXT_LOWER TEXT_DIGITS "_-" : TEXT_LOWER TEXT_DIGITS, lower))
            text_add_char(&name, lower);
    }
    return text_string(&name);
}

/* `app-two-web` may be service `web` of project `app-two`, so the name alone does not decide. */
static bool compose_built(const Judge *judge, const ImageName *name, const Json *labels) {
    const char *project = compose_project(judge);
    const char *path = text_equals(name->registry, PODMAN_LOCAL) ? name->path
                       : text_equals(name->registry, DOCKER_HUB)
                           ? text_after(name->path, "library/")
                           : NULL;
    const char *service = *project ? text_after(path, project) : NULL;
    if (!service || (*service != '-' && *service != '_'))
        return false;
    const char *owner = json_text(json_get(labels, "com.docker.compose.project"));
    if (owner)
        return text_equals(owner, project);
    return json_get(labels, "com.docker.compose.image.builder") && !strpbrk(service + 1, "-_/");
}

static bool listed_writable(const Judge *judge, const ImageName *name) {
    const Strings *patterns = &judge->policy->images.writable;
    ImageName shorthand;
    return reference_matches(judge->arena, name, patterns) ||
           (judge->engine->local_short_names &&
            reference_parse(judge->arena, names_local_shorthand(judge->arena, name), &shorthand) &&
            reference_matches(judge->arena, &shorthand, patterns));
}

bool names_is_writable(const Judge *judge, const ImageName *name, const Json *labels) {
    return listed_writable(judge, name) || compose_built(judge, name, labels);
}

bool names_may_take(Judge *judge, const ImageName *name) {
    const char *last = path_name(name->path);
    /* Lacking a better match, Podman takes a short name for any local image that ends in it. */
    bool mistakable =
        judge->engine->local_short_names || (text_equals(name->registry, DOCKER_HUB) &&
                                             text_equals(text_after(name->path, "library/"), last));
    if (!mistakable || !official_has(last) || listed_writable(judge, name))
        return true;
    return judge_refuse(judge, RULE_IMAGE_TAG,
                        "the user would get %s when running the Docker Official Image \"%s\"; "
                        "choose another name, such as my-%s, or ask the user to add it to "
                        "`images.writable`",
                        reference_full(judge->arena, name), last, last);
}

bool names_refuse_foreign(Judge *judge, const char *verb, const char *tag) {
    return judge_refuse(judge, RULE_IMAGE_TAG,
                        "this project did not make %s, so it cannot %s it; use a tag of its own, "
                        "or ask the user to add this one to `images.writable`",
                        tag, verb);
}

const char *names_local_shorthand(Arena *arena, const ImageName *name) {
    if (!text_equals(name->registry, PODMAN_LOCAL) || reference_starts_with_registry(name->path))
        return NULL;
    const char *shorthand = text_after(reference_full(arena, name), PODMAN_LOCAL "/");
    return reference_has_transport(shorthand) ? NULL : shorthand;
}

const char *names_matching_tag(const Judge *judge, const Strings *tags, const char *text) {
    Arena *arena = judge->arena;
    ImageName name;
    if (!reference_parse(arena, text, &name) || name.digest)
        return NULL;
    const char *full = reference_full(arena, &name);
    if (!judge->engine->local_short_names || name.qualified)
        return strings_have(tags, full) ? full : NULL;

    const char *ending = arena_format(arena, "/%s%s", text, name.tag ? "" : ":latest");
    const char *local = arena_format(arena, PODMAN_LOCAL "%s", ending);
    if (strings_have(tags, local))
        return local;
    if (strings_have(tags, full))
        return full;
    for (size_t i = 0; i < tags->count; i++)
        if (text_ends(tags->items[i], ending))
            return tags->items[i];
    return NULL;
}

const char *names_join(Arena *arena, const char *repository, const char *tag) {
    if (!repository || !*repository)
        return NULL;
    if (!tag || !*tag)
        return repository;
    return arena_format(arena, "%s%c%s", repository, strchr(tag, ':') ? '@' : ':', tag);
}

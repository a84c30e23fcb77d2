#include "policy/images/reference.h"

#include <string.h>

enum {
    NAME_MAX_LENGTH = 255,
    TAG_MAX_LENGTH = 128,
    ID_LENGTH = 64,
    DIGEST_MAX_LENGTH = 128
};

#define LOWER_ALNUM TEXT_DIGITS TEXT_LOWER

bool reference_has_transport(const char *text) {
    /* Bare `docker:` is an image on Docker Hub: that transport needs its two slashes. */
    static const char *const transports[] = {
        "docker://",
        "docker-archive:",
        "docker-daemon:",
        "oci:",
        "oci-archive:",
        "dir:",
        "tarball:",
        "sif:",
        "ostree:",
        "atomic:",
        "containers-storage:",
    };
    for (size_t i = 0; i < COUNT(transports); i++)
        if (text_starts(text, transports[i]))
            return true;
    return false;
}

bool reference_may_be_id(const char *text) {
    const char *digits = text_starts(text, "sha256:") ? text_after(text, "sha256:") : text;
    return text_made_of(digits, TEXT_HEX) && strlen(digits) <= ID_LENGTH;
}

bool reference_is_registry(const char *text) {
    if (*text == '[') {
        size_t length = strspn(++text, TEXT_HEX "ABCDEF:");
        if (!length || text[length] != ']')
            return false;
        text += length + 1;
    } else {
        for (;; text++) {
            size_t length = strspn(text, TEXT_ALNUM "-");
            if (!length || text[0] == '-' || text[length - 1] == '-')
                return false;
            text += length;
            if (*text != '.')
                break;
        }
    }
    return !*text || (*text == ':' && text_made_of(text + 1, TEXT_DIGITS));
}

/* Runs of letters and digits, joined by `/`, `.`, `_`, `__` or dashes. */
static bool is_path(const char *text) {
    for (;;) {
        size_t length = strspn(text, LOWER_ALNUM);
        if (!length)
            return false;
        text += length;
        if (!*text)
            return true;
        if (*text == '-')
            text += strspn(text, "-");
        else if (text_starts(text, "__"))
            text += 2;
        else if (strchr("/._", *text))
            text++;
        else
            return false;
    }
}

static bool is_tag(const char *text) {
    return text_made_of(text, TEXT_ALNUM "_.-") && !strchr(".-", *text) &&
           strlen(text) <= TAG_MAX_LENGTH;
}

static bool is_digest(const char *text) {
    size_t algorithm = strspn(text, LOWER_ALNUM);
    if (!algorithm || text[algorithm] != ':')
        return false;
    const char *digits = text + algorithm + 1;
    return text_made_of(digits, TEXT_HEX) && strlen(digits) >= ID_LENGTH &&
           strlen(digits) <= DIGEST_MAX_LENGTH;
}

/* Ends the string at @mark, and gives what followed it. */
static const char *cut(char *mark) {
    if (!mark)
        return NULL;
    *mark = '\0';
    return mark + 1;
}

bool reference_starts_with_registry(const char *text) {
    size_t length = strcspn(text, "/");
    return text[length] == '/' && (strcspn(text, ".:ABCDEFGHIJKLMNOPQRSTUVWXYZ") < length ||
                                   text_starts(text, "localhost/"));
}

bool reference_parse(Arena *arena, const char *text, ImageName *name) {
    *name = (ImageName){.registry = DOCKER_HUB, .path = ""};
    if (!text || reference_has_transport(text) ||
        (reference_may_be_id(text) && strlen(text) >= ID_LENGTH))
        return false;
    char *rest = arena_copy(arena, text);
    name->digest = cut(strchr(rest, '@'));
    char *last = strrchr(rest, '/');
    name->tag = cut(strchr(last ? last : rest, ':'));

    const char *first = arena_slice(arena, rest, strcspn(rest, "/"));
    name->qualified = reference_starts_with_registry(rest);
    name->path = name->qualified ? strchr(rest, '/') + 1 : rest;
    if (name->qualified && !text_equals(first, "index." DOCKER_HUB))
        name->registry = first;
    if (text_equals(name->registry, DOCKER_HUB) && !strchr(name->path, '/'))
        name->path = arena_format(arena, "library/%s", name->path);
    return strlen(name->registry) + strlen("/") + strlen(name->path) <= NAME_MAX_LENGTH &&
           reference_is_registry(name->registry) && is_path(name->path) &&
           (!name->tag || is_tag(name->tag)) && (!name->digest || is_digest(name->digest));
}

bool reference_judge(Judge *judge, const char *text, ImageName *name) {
    if (reference_parse(judge->arena, text, name))
        return true;
    if (reference_has_transport(text))
        return judge_refuse(judge, RULE_IMAGE_REFERENCE,
                            "\"%s\" names a Podman transport, which can reach the host's files; "
                            "name the image alone, or bring it in with `load`",
                            text);
    return judge_refuse(judge, RULE_IMAGE_REFERENCE,
                        "invalid reference format \"%s\"; write [REGISTRY/]NAME[:TAG][@DIGEST], "
                        "with NAME in lower case",
                        text ? text : "");
}

bool reference_judge_lookup(Judge *judge, const char *text) {
    ImageName name;
    return reference_may_be_id(text) || reference_judge(judge, text, &name);
}

const char *reference_repository(Arena *arena, const ImageName *name) {
    return arena_format(arena, "%s/%s", name->registry, name->path);
}

const char *reference_full(Arena *arena, const ImageName *name) {
    Text full = {.arena = arena};
    text_add(&full, reference_repository(arena, name));
    if (name->tag || !name->digest)
        text_add_format(&full, ":%s", name->tag ? name->tag : "latest");
    if (name->digest)
        text_add_format(&full, "@%s", name->digest);
    return text_string(&full);
}

/* A short spelling that starts like a registry would be taken for another image. */
const char *reference_familiar(const char *full) {
    const char *path = text_after(full, DOCKER_HUB "/");
    const char *official = text_after(path, "library/");
    if (official && !strchr(official, '/'))
        return official;
    return path && !reference_starts_with_registry(path) ? path : full;
}

bool reference_matches(Arena *arena, const ImageName *name, const Strings *patterns) {
    const char *spellings[] = {reference_full(arena, name), reference_repository(arena, name)};
    for (size_t i = 0; i < COUNT(spellings); i++)
        if (strings_match(patterns, spellings[i]) ||
            strings_match(patterns, reference_familiar(spellings[i])))
            return true;
    return false;
}

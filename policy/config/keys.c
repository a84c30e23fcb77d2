#include "policy/config/keys.h"

#include <ctype.h>
#include <string.h>

#define LIST(key, member, reader, what)                                                            \
    {                                                                                              \
        .name = (key), .type = KEY_LIST, .offset = offsetof(Policy, member), .entry = (reader),    \
        .expected = (what)                                                                         \
    }
#define LIMIT(key, member, in, what)                                                               \
    {                                                                                              \
        .name = (key), .type = KEY_LIMIT, .offset = offsetof(Policy, limits.member), .unit = (in), \
        .expected = what ", or none"                                                               \
    }

#define HOST_PATH "a path that starts with / or ~/ (variables are not expanded)"
#define PROJECT_PATH "a path or pattern inside the project, without .. or variables"
#define IMAGE_PATTERN "one image name or pattern, such as registry.example/team/*"
#define NAME_PATTERN "one name or pattern, such as postgres-*"

static const Key allow_keys[] = {
    LIST("capabilities", allow.capabilities, value_capability,
         "one Linux capability, such as SYS_PTRACE"),
    LIST("devices", allow.devices, value_word, "one device, such as /dev/fuse"),
    LIST("security-opts", allow.security_opts, NULL, "an option, such as seccomp=unconfined"),
    LIST("publish-addresses", allow.publish_addresses, value_address,
         "an IP address without a port or prefix length"),
    LIST("push", allow.push, value_word, IMAGE_PATTERN),
    LIST("fields", allow.fields, value_word, "one field, as an unknown-field refusal names it"),
    LIST("engine-flaws", allow.engine_flaws, value_flaw,
         "one flaw, as an engine-flaw refusal or `container-gateway doctor` names it"),
    {0},
};

static const Key image_keys[] = {
    {.name = "pull",
     .type = KEY_PULL_LIST,
     .offset = offsetof(Policy, images.pull),
     .entry = value_word,
     .expected = IMAGE_PATTERN},
    LIST("writable", images.writable, value_word, IMAGE_PATTERN),
    {0},
};

static const Key shared_keys[] = {
    LIST("containers", shared[OBJECT_CONTAINER], value_word, NAME_PATTERN),
    LIST("volumes", shared[OBJECT_VOLUME], value_word, NAME_PATTERN),
    LIST("networks", shared[OBJECT_NETWORK], value_word, NAME_PATTERN),
    {0},
};

static const Key limit_keys[] = {
    LIMIT("containers", containers, UNIT_COUNT, "a whole number above 0"),
    LIMIT("memory", memory_bytes, UNIT_BYTES, "a size of at least 6m, such as 512m or 1.5g"),
    LIMIT("cpus", nano_cpus, UNIT_CPUS, "a number of at least 0.01, such as 4 or 1.5"),
    LIMIT("pids", pids, UNIT_COUNT, "a whole number above 0"),
    {0},
};

const Key root_keys[] = {
    {.name = "path", .type = KEY_ROOT_PATH, .entry = value_host_path, .expected = HOST_PATH},
    {.name = "read-only", .type = KEY_ROOT_READ_ONLY, .expected = "true or false"},
    {0},
};

const Key policy_keys[] = {
    {.name = "version", .type = KEY_VERSION, .expected = "1, the only format this release reads"},
    {.name = "extra-bind-roots",
     .type = KEY_ROOTS,
     .entry = value_host_path,
     .expected = HOST_PATH},
    LIST("protected-paths", protected_paths, value_project_path, PROJECT_PATH),
    LIST("writable-paths", writable_paths, value_project_path, PROJECT_PATH),
    LIST("hidden-paths", hidden_paths, value_project_path, PROJECT_PATH),
    {.name = "unpinned-binds", .type = KEY_UNPINNED, .expected = "refuse or recheck"},
    {.name = "allow", .keys = allow_keys},
    {.name = "images", .keys = image_keys},
    {.name = "shared", .keys = shared_keys},
    {.name = "limits", .keys = limit_keys},
    {.name = "projects", .type = KEY_PROJECTS, .entry = value_host_path, .expected = HOST_PATH},
    {0},
};

const Key *key_find(const Key *keys, const char *name) {
    for (; keys->name; keys++)
        if (text_equals(keys->name, name))
            return keys;
    return NULL;
}

/* Levenshtein's, without letter case. */
static size_t distance(const char *key, const char *typed) {
    size_t row[32];
    size_t length = strnlen(key, COUNT(row) - 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)*typed) != key[i - 1]);
            size_t shifted = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[length];
}

const char *key_suggest(Arena *arena, const Key *keys, const char *name) {
    if (key_find(policy_keys, name))
        return "it belongs at the top level: check the indentation";
    for (const Key *section = policy_keys; section->name; section++)
        if (section->keys && key_find(section->keys, name))
            return arena_format(arena, "it belongs under `%s`", section->name);
    const Key *nearest = keys;
    for (; keys->name; keys++)
        if (distance(keys->name, name) < distance(nearest->name, name))
            nearest = keys;
    return arena_format(arena, "the nearest valid key is `%s`", nearest->name);
}

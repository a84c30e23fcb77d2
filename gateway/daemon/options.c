#include "gateway/daemon/options.h"

#include "gateway/state/paths.h"

#include <stdlib.h>
#include <string.h>

enum {
    SECOND = 1000,
    SECONDS_MAX = 1000000000,
    PORT_MAX = 65535
};

#define PATH_FLAGS "extra-bind-root policy pid-file"

const Flag serve_flags[] = {
    {"extra-bind-root", "DIR", "another folder that containers may mount (repeatable)"},
    {"policy", "FILE", "instead of ~/.config/container-gateway/policy.yaml"},
    {"backend", "docker|podman", "look only for this engine (repeatable; default: auto)"},
    {"docker-socket", "PATH", "Docker's socket, instead of looking for it"},
    {"podman-socket", "PATH", "Podman's socket, instead of looking for it"},
    {"pid-file", "FILE", "write the daemon's pid there while it runs"},
    {"idle-timeout", "SECONDS", "exit after so long unused (default: 14400; 0: never)"},
    {"backend-timeout", "SECONDS", "how long an engine may take to answer (default: 60)"},
    {"log-level", "LEVEL", "error, warning, info (default) or debug"},
    {"egress", "MODE", "inject-if-available (default), require or off"},
    {"egress-port", "PORT", "the egress proxy's loopback port (default: 8899)"},
    {"egress-host", "HOST", "the name by which containers reach that proxy"},
    {0},
};

static const char *const log_levels[] = {
    [LOG_ERROR] = "error", [LOG_WARNING] = "warning", [LOG_INFO] = "info", [LOG_DEBUG] = "debug"};
static const char *const egress_modes[] = {[EGRESS_IF_AVAILABLE] = "inject-if-available",
                                           [EGRESS_REQUIRE] = "require",
                                           [EGRESS_OFF] = "off"};

static int choose(const char *text, const char *const *choices, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equals_folded(text, choices[i]))
            return (int)i;
    return -1;
}

static bool read_seconds(const char *text, uint64_t *milliseconds) {
    char *rest = NULL;
    double seconds = strtod(text, &rest);
    if (!text_made_of(text, TEXT_DIGITS ".") || *rest || seconds > (double)SECONDS_MAX)
        return false;
    *milliseconds = (uint64_t)(seconds * (double)SECOND);
    return *milliseconds || seconds == 0;
}

static bool read_backend(const char *text, ServeOptions *options) {
    bool known = false;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (text_equals_folded(text, engine_kind_name(kind)) || text_equals_folded(text, "auto"))
            known = options->seeks[kind] = true;
    return known;
}

/* The engine of a flag such as --docker-socket; else ENGINE_KINDS. */
static EngineKind socket_flag_kind(const char *name) {
    EngineKind kind = 0;
    while (kind < ENGINE_KINDS && !text_equals(text_after(name, engine_kind_name(kind)), "-socket"))
        kind++;
    return kind;
}

static void read_path(Arena *arena, const char *name, const char *path, ServeOptions *options) {
    if (text_equals(name, "extra-bind-root"))
        strings_add(arena, &options->extra_roots, path);
    else if (text_equals(name, "policy"))
        options->policy_file = path;
    else if (text_equals(name, "pid-file"))
        options->pid_file = path;
    else
        options->engine_sockets[socket_flag_kind(name)] = path;
}

/* Returns NULL, or what the flag expects. */
static const char *read_value(const char *name, const char *value, ServeOptions *options) {
    if (text_equals(name, "backend"))
        return read_backend(value, options) ? NULL : "docker, podman or auto";
    if (text_equals(name, "idle-timeout"))
        return read_seconds(value, &options->idle_timeout) ? NULL : "a number of seconds";
    if (text_equals(name, "backend-timeout"))
        return read_seconds(value, &options->backend_timeout) && options->backend_timeout
                   ? NULL
                   : "a number of seconds above 0";
    if (text_equals(name, "log-level")) {
        int level = choose(value, log_levels, COUNT(log_levels));
        options->log_level = (LogLevel)level;
        return level < 0 ? "error, warning, info or debug" : NULL;
    }
    if (text_equals(name, "egress")) {
        int mode = choose(value, egress_modes, COUNT(egress_modes));
        options->egress.mode = (EgressMode)mode;
        return mode < 0 ? "inject-if-available, require or off" : NULL;
    }
    if (text_equals(name, "egress-port")) {
        int64_t port = 0;
        bool valid = text_to_integer(value, &port) && port > 0 && port <= PORT_MAX;
        options->egress.port = (int)port;
        return valid ? NULL : "a port from 1 to 65535";
    }
    options->egress.host = value;
    bool bracketed = text_starts(value, "[") && text_ends(value, "]");
    return text_made_of(value, bracketed ? TEXT_ALNUM ".:[]" : TEXT_ALNUM "._-")
               ? NULL
               : "a host name, an IPv4 address or an [IPv6] address, without a port";
}

static bool is_serve_flag(const char *name) {
    const Flag *flag = serve_flags;
    while (flag->name && !text_equals(flag->name, name))
        flag++;
    return flag->name;
}

const char *serve_options_read(Arena *arena, const char *home, const Pairs *flags,
                               ServeOptions *options) {
    *options = (ServeOptions){.idle_timeout = UINT64_C(14400) * SECOND,
                              .backend_timeout = UINT64_C(60) * SECOND,
                              .log_level = LOG_INFO,
                              .egress = {.mode = EGRESS_IF_AVAILABLE, .port = 8899}};
    for (size_t i = 0; i < flags->count; i++) {
        const char *name = flags->items[i].key, *value = flags->items[i].value;
        if (!is_serve_flag(name))
            continue;
        const char *expected = NULL;
        bool is_socket = socket_flag_kind(name) != ENGINE_KINDS;
        if (is_socket && text_starts(value, "unix://"))
            value += strlen("unix://");
        if (is_socket && strstr(value, "://")) {
            expected = "the path of a unix socket";
        } else if (is_socket || text_among(name, PATH_FLAGS)) {
            value = arena_copy(arena, paths_absolute(arena, home, value));
            read_path(arena, name, value, options);
        } else {
            value = arena_copy(arena, value);
            expected = read_value(name, value, options);
        }
        if (expected)
            return arena_format(arena, "--%s: expected %s; found `%s`", name, expected, value);
        pairs_add(arena, &options->flags, arena_copy(arena, name), value);
    }
    if (!pairs_get(&options->flags, "backend"))
        read_backend("auto", options);
    return arena->failed ? "out of memory" : NULL;
}

Json *serve_flags_encode(Arena *arena, const Pairs *flags) {
    Json *list = json_new(arena, JSON_ARRAY);
    for (size_t i = 0; i < flags->count; i++)
        json_push(list, json_new_string(arena, arena_format(arena, "--%s=%s", flags->items[i].key,
                                                            flags->items[i].value)));
    return list;
}

Pairs serve_flags_decode(Arena *arena, const Json *list) {
    Pairs flags = {0};
    JSON_EACH(item, list) {
        const char *name = text_after(json_text(item), "--");
        const char *equals = name ? strchr(name, '=') : NULL;
        if (equals)
            pairs_add(arena, &flags, arena_slice(arena, name, (size_t)(equals - name)), equals + 1);
    }
    return flags;
}

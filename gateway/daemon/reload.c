#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/daemon/configuration.h"
#include "gateway/daemon/server.h"
#include "gateway/daemon/services.h"
#include "gateway/state/keeper.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    REQUEST_MAX = 512 * 1024
};

static void apply(Server *server, Policy *policy) {
    Gateway *gateway = &server->gateway;
    const ServeOptions *options = &server->options;
    policy_unref(gateway->policy);
    gateway->policy = policy;
    /* A request may hold the host across a wait, so it is never freed. */
    const char *host = gateway->egress.host;
    if (!text_equals(options->egress.host, host))
        host = options->egress.host ? arena_copy(server->arena, options->egress.host) : NULL;
    gateway->egress = options->egress;
    gateway->egress.host = host;
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++)
        gateway->engines[kind].setup.timeout = options->backend_timeout;
    log_set_level(options->log_level);
}

const char *server_configure(Server *server, Arena *arena, const Pairs *flags, Strings *warnings) {
    SCOPED(arena_deinit) Arena loaded = {0};
    ServeOptions options;
    Policy *policy = NULL;
    const char *problem = serve_options_read(&loaded, server->paths.home, flags, &options);
    if (problem)
        return arena_copy(arena, problem);
    problem = configuration_load(arena, &server->paths, &options, &policy, warnings);
    if (problem)
        return problem;
    Strings roots = configuration_writable_roots(&loaded, &server->paths, policy);
    if (loaded.failed) {
        policy_unref(policy);
        return "out of memory";
    }
    Arena old = server->loaded;
    server->loaded = loaded;
    loaded = old;
    server->options = options;
    server->roots = roots;
    apply(server, policy);
    return NULL;
}

/* The sockets and the keeper are set up by these flags, once. */
static bool is_fixed(const char *flag) {
    return text_among(flag, "backend pid-file") || text_ends(flag, "-socket");
}

static bool has_flag(const Pairs *flags, Pair flag) {
    for (size_t i = 0; i < flags->count; i++)
        if (text_equals(flags->items[i].key, flag.key) &&
            text_equals(flags->items[i].value, flag.value))
            return true;
    return false;
}

static Pairs merge_flags(Arena *arena, const Server *server, const Pairs *asked,
                         Strings *warnings) {
    const Pairs *first = &server->first_options.flags;
    Pairs merged = {0};
    for (size_t i = 0; i < first->count; i++)
        if (is_fixed(first->items[i].key))
            pairs_add(arena, &merged, first->items[i].key, first->items[i].value);
    for (size_t i = 0; i < asked->count; i++) {
        Pair flag = asked->items[i];
        if (!is_fixed(flag.key))
            pairs_add(arena, &merged, flag.key, flag.value);
        else if (!has_flag(first, flag))
            strings_add(
                arena, warnings,
                arena_format(arena, "--%s applies only after `container-gateway stop`", flag.key));
    }
    return merged;
}

static Json *take_request(Arena *arena, const Server *server) {
    const char *path = path_join(arena, server->paths.state_directory, RELOAD_FILE);
    Bytes content;
    if (file_read(arena, AT_FDCWD, path, 0, REQUEST_MAX, &content) < 0)
        return NULL;
    /* A half-written request stays in place: its writer sends another signal when it is done. */
    Json *request = json_parse_reply(arena, content);
    if (request)
        unlink(path);
    return request;
}

static void keep_answer(Server *server, const Json *request, const char *problem,
                        const Strings *warnings) {
    Arena *arena = &server->answer_arena;
    arena_deinit(arena);
    server->answer = json_new(arena, JSON_OBJECT);
    json_set_string(arena, server->answer, "token",
                    arena_copy(arena, json_text_or(json_get(request, "token"), "")));
    json_set_string(arena, server->answer, "problem",
                    problem ? arena_copy(arena, text_printable(arena, problem)) : NULL);
    Json *list = json_ensure(arena, server->answer, "warnings", JSON_ARRAY);
    for (size_t i = 0; i < warnings->count; i++)
        json_push(list, json_new_string(arena, arena_copy(arena, warnings->items[i])));
}

void server_reload(Server *server) {
    SCOPED(arena_deinit) Arena arena = {0};
    Json *request = take_request(&arena, server);
    Starter asker = starter_find(json_text(json_get(request, "started_by")));
    Strings warnings = {0};
    Pairs flags = server->options.flags;
    if (request && (asker != STARTER_HOOK || server->starter == STARTER_HOOK)) {
        Pairs asked = serve_flags_decode(&arena, json_get(request, "flags"));
        flags = merge_flags(&arena, server, &asked, &warnings);
    }
    const char *problem =
        arena.failed ? "out of memory" : server_configure(server, &arena, &flags, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        log_say(LOG_WARNING, "%s", warnings.items[i]);
    if (problem) {
        server_announce(server, LOG_ERROR, "%s; keeping the old policy", problem);
    } else {
        /* Once the user has started the daemon too, the end of a session must not stop it. */
        if (request && server->starter == STARTER_HOOK)
            server->starter = asker;
        keeper_set_roots(server->gateway.keeper, &server->roots);
        services_reloaded(&server->gateway);
        server_announce(server, LOG_INFO, "policy reloaded");
    }
    if (request)
        keep_answer(server, request, problem, &warnings);
}

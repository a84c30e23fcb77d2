#include "gateway/cli/doctor_live.h"

#include "backends/backends.h"
#include "backends/engine/call.h"
#include "backends/search.h"
#include "common/io/connect.h"
#include "common/io/tcp.h"
#include "gateway/bridge/contact.h"
#include "policy/flaws.h"
#include "policy/rules/catalog.h"

#include <errno.h>
#include <string.h>

enum {
    ANSWER_TIMEOUT = 30000
};

/* No engine could create this, should it ever get that far. */
#define FORBIDDEN_BODY "{\"Image\":\"\",\"HostConfig\":{\"Privileged\":true}}"

typedef struct {
    int status; /* or negative errno */
    const Json *body;
    const char *message;
} Answer;

static int connect_to_gateway(const Doctor *doctor, EngineKind kind, Socket **out) {
    if (!doctor->bridge_port)
        return socket_connect_unix(doctor->gateway.sockets[kind], ANSWER_TIMEOUT, out);
    return tcp_connect(contact_address(doctor->arena, kind), doctor->bridge_port, ANSWER_TIMEOUT,
                       out);
}

/* GET without @body, else POST. */
static Answer ask(const Doctor *doctor, EngineKind kind, const char *path, const char *body) {
    Arena *arena = doctor->arena;
    Text request = {.arena = arena}, reply = {.arena = arena};
    Bytes content = bytes_of(body ? body : "");
    text_add_format(&request, "%s %s HTTP/1.1\r\nHost: gateway\r\n", body ? "POST" : "GET", path);
    http_add_header(&request, "Content-Type", "application/json");
    http_add_framing(&request, (int64_t)content.length);
    text_add(&request, "\r\n");

    HttpReader reader = {.parser.side = HTTP_REPLIES};
    HttpHead head = {0};
    int result = connect_to_gateway(doctor, kind, &reader.socket);
    if (result == 0)
        result =
            http_write(reader.socket, &(HttpOutput){text_bytes(&request), content}, ANSWER_TIMEOUT);
    if (result == 0 && (result = http_read_head(&reader, arena, &head, ANSWER_TIMEOUT)) == 0)
        result = -ECONNRESET;
    if (result > 0)
        result = http_read_whole(&reader, &reply, REPLY_MAX, ANSWER_TIMEOUT);
    socket_close(reader.socket);
    Json *json = json_parse_reply(arena, text_bytes(&reply));
    int status = result < 0 ? result : head.status;
    return (Answer){status, json, engine_complaint(arena, status, json)};
}

static const char *describe(Arena *arena, const EngineTraits *traits) {
    return arena_format(
        arena, "%s %s, which %s", engine_kind_name(traits->kind), traits->version_text,
        traits->pins_sub_paths ? "can pin binds"
                               : "cannot pin binds: only a whole root can be mounted");
}

static void show_engine(Doctor *doctor, const Policy *policy, const EngineTraits *traits) {
    Judge judge = {.arena = doctor->arena, .policy = policy, .engine = traits};
    doctor_pass(doctor, "engine", describe(doctor->arena, traits));
    for (FlawId id = 0; id < FLAW_COUNT; id++)
        if (flaw_affects(&flaws[id], traits))
            doctor_pass(doctor, "engine flaw", flaw_describe(&judge, id));
}

static void list_sockets(EngineKind kind, Arena *arena, Strings *paths, void *data) {
    (void)arena;
    *paths = ((const Doctor *)data)->sockets[kind];
}

static void find_engine_directly(Doctor *doctor, const Policy *policy) {
    const char *problem = "no socket found";
    bool found = false;
    for (EngineKind kind = 0; kind < ENGINE_KINDS && !found; kind++) {
        if (!doctor->sockets[kind].count)
            continue;
        Engine engine;
        engine_init(
            &engine, kind,
            &(EngineSetup){.locate = list_sockets, .data = doctor, .timeout = ANSWER_TIMEOUT});
        found = engine_ready(&engine);
        if (found)
            show_engine(doctor, policy, &engine.traits);
        problem = arena_copy(doctor->arena, engine.problem);
        engine_deinit(&engine);
    }
    if (!found)
        doctor_fail(doctor, "engine", problem, catalog_trouble(TROUBLE_NO_ENGINE).fix);
}

static void check_requests(Doctor *doctor, EngineKind kind) {
    Answer allowed = ask(doctor, kind, "/containers/json", NULL);
    if (allowed.status == 200)
        doctor_pass(doctor, "allowed request", "the project's containers were listed");
    else
        doctor_fail(doctor, "allowed request", allowed.message,
                    catalog_trouble(TROUBLE_NO_ENGINE).fix);
    Answer refused = ask(doctor, kind, "/containers/create", FORBIDDEN_BODY);
    if (refused.status == 403 && strstr(refused.message, rule_name(RULE_PRIVILEGED)))
        doctor_pass(doctor, "refused request", "a privileged container was refused");
    else
        doctor_fail(doctor, "refused request",
                    arena_format(doctor->arena, "a privileged container got status %d: %s",
                                 refused.status, refused.message),
                    catalog_trouble(TROUBLE_ENGINE_EXPOSED).fix);
}

static void check_engines(Doctor *doctor, const Policy *policy,
                          const Answer versions[ENGINE_KINDS]) {
    EngineKind first = ENGINE_KINDS;
    const char *shown = NULL, *problem = NULL;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        EngineTraits traits;
        if (!backends_read_version(doctor->arena, versions[kind].body, &traits)) {
            problem = problem || versions[kind].status < 0 ? problem : versions[kind].message;
            continue;
        }
        backend_of(traits.kind)->describe(&traits, NULL);
        const char *description = describe(doctor->arena, &traits);
        if (!text_equals(description, shown))
            show_engine(doctor, policy, &traits);
        first = shown ? first : kind;
        shown = description;
    }
    if (shown)
        check_requests(doctor, first);
    else
        doctor_fail(doctor, "engine", problem, catalog_trouble(TROUBLE_NO_ENGINE).fix);
}

/* The cause of not reaching the gateway, or TROUBLE_COUNT if it answered. */
static Trouble find_trouble(Arena *arena, const Answer *answer) {
    if (answer->status == -EPERM || answer->status == -EACCES)
        return TROUBLE_SOCKET_FORBIDDEN;
    if (answer->status < 0)
        return TROUBLE_SOCKET_MISSING;
    /* The bridge answers in the gateway's place when it has no link. */
    const char *name = catalog_recognise(arena, answer->message).name;
    if (text_equals(name, catalog_trouble(TROUBLE_PORT_NOT_ALLOWED).name))
        return TROUBLE_PORT_NOT_ALLOWED;
    return text_equals(name, catalog_trouble(TROUBLE_CANNOT_CONNECT).name) ? TROUBLE_CANNOT_CONNECT
                                                                           : TROUBLE_COUNT;
}

void doctor_check_live(Doctor *doctor, const Policy *policy) {
    Arena *arena = doctor->arena;
    Answer versions[ENGINE_KINDS];
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        versions[kind] = ask(doctor, kind, "/version", NULL);
    EngineKind reached = DEFAULT_ENGINE;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (versions[reached].status < 0 && versions[kind].status > 0)
            reached = kind;
    const char *where = doctor->bridge_port ? contact_entry(arena, doctor->bridge_port)
                                            : doctor->gateway.sockets[reached];
    Trouble trouble = find_trouble(arena, &versions[reached]);
    if (trouble == TROUBLE_COUNT) {
        doctor_pass(doctor, "gateway", arena_format(arena, "answers on %s", where));
        check_engines(doctor, policy, versions);
        return;
    }
    doctor_fail(doctor, "gateway", arena_format(arena, "%s: %s", where, versions[reached].message),
                catalog_trouble(trouble).fix);
    if (!doctor->sandboxed)
        find_engine_directly(doctor, policy);
}

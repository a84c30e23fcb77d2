#include "gateway/cli/explain_request.h"

#include "backends/backends.h"
#include "common/http/parser.h"
#include "gateway/agents/agents.h"
#include "gateway/daemon/control.h"
#include "gateway/mounts/mounts.h"
#include "policy/fields/body.h"
#include "policy/rules/catalog.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAVED_MAX = 8 * 1024 * 1024
};

/* Unlike file_read, it takes a pipe. */
static const char *read_saved(const char *name, Text *saved) {
    FILE *file = text_equals(name, "-") ? stdin : fopen(name, "re");
    if (!file)
        return strerror(errno);
    char piece[4096];
    while (saved->length <= SAVED_MAX && !feof(file) && !ferror(file))
        text_add_bytes(saved, (Bytes){piece, fread(piece, 1, sizeof piece, file)});
    const char *problem = ferror(file) ? strerror(errno) : NULL;
    (void)fclose(file);
    return saved->length > SAVED_MAX ? "larger than 8 MiB" : problem;
}

/* The head as it would be sent. Editors change line ends, and people leave the version out. */
static Text take_head(Arena *arena, const char **at) {
    Text head = {.arena = arena};
    *at += text_starts(*at, "\xef\xbb\xbf") ? 3 : 0;
    *at += strspn(*at, " \r\n");
    for (size_t length; (length = strcspn(*at, "\r\n"));) {
        const char *line = arena_slice(arena, *at, length);
        bool versionless = !head.length && !strstr(line, " HTTP/");
        text_add_format(&head, "%s%s\r\n", line, versionless ? " HTTP/1.1" : "");
        *at += length;
        *at += **at == '\r';
        *at += **at == '\n';
    }
    *at += **at == '\r';
    *at += **at == '\n';
    text_add(&head, "\r\n");
    return head;
}

/* The body is all that follows the head, whatever Content-Length says, unless it is chunked. */
static const char *parse_saved(Arena *arena, Text *saved, HttpHead *head, Bytes *body) {
    const char *at = text_string(saved);
    Text wire = take_head(arena, &at);
    HttpParser parser = {.side = HTTP_REQUESTS};
    http_parser_begin(&parser, arena, head);
    http_parser_feed(&parser, wire.data, wire.length, body);
    size_t offset = (size_t)(at - text_string(saved));
    *body = (Bytes){at, saved->length - offset};
    Text joined = {.arena = arena};
    while (head->length == HTTP_CHUNKED && parser.state == HTTP_IN_BODY) {
        if (offset == saved->length)
            return "its chunked body is cut short";
        offset += http_parser_feed(&parser, saved->data + offset, saved->length - offset, body);
        text_add_bytes(&joined, *body);
        *body = text_bytes(&joined);
    }
    if (parser.state == HTTP_IN_BODY || parser.state == HTTP_COMPLETE)
        return NULL;
    return arena_format(arena,
                        "not an HTTP request (%s); save a line such as `POST /containers/create`, "
                        "a blank line and the body",
                        parser.problem ? parser.problem : "no whole head");
}

static void write_refusal(Text *out, const Judge *judge) {
    text_add_format(out, "refused (%d): %s\n", judge->verdict.status, judge_message(judge));
    CatalogEntry entry = catalog_rule(judge->verdict.rule);
    if (entry.name) {
        text_add_char(out, '\n');
        catalog_write_entry(out, &entry);
    }
}

static void write_allowance(Text *out, const Judge *judge, const Request *request,
                            const Findings *findings) {
    const Route *route = request->route;
    const Verdict *verdict = &judge->verdict;
    text_add_format(out, "allowed: %s %s\n", request->method, request_target(judge, request));
    for (size_t i = 0; i < verdict->warnings.count; i++)
        text_add_format(out, "rewritten: %s\n", verdict->warnings.items[i]);
    for (size_t i = 0; i < verdict->dropped.count; i++)
        text_add_format(out, "dropped: %s\n",
                        text_printable(out->arena, verdict->dropped.items[i]));
    if (request->name || findings->references || findings->volumes_from)
        text_add(out, "not judged without an engine: whether what it names is the project's\n");
    if (findings->image || route->action == ACTION_IMAGE)
        text_add(out, "not judged without an engine: the image and build rules\n");
    if (route->action == ACTION_GRPC || route->action == ACTION_SESSION)
        text_add(out, "not judged without an engine: the calls that follow the upgrade\n");
    if (findings->binds)
        text_add(out, "not judged without an engine: whether it can pin and guard the binds\n");
}

/* A request under /libpod is judged for an engine that serves that. */
static bool judge_request(Context *context, EngineTraits *engine, const HttpHead *head, Bytes body,
                          Request *request, Findings *findings) {
    Judge *judge = &context->judge;
    if (!request_route(judge, head->method, head->target, &head->headers, request))
        return false;
    for (EngineKind kind = 0;
         request->dialect == DIALECT_LIBPOD && !engine->libpod && kind < ENGINE_KINDS; kind++)
        *engine = backends_assume_newest(kind);
    if (!request_judge_query(judge, request))
        return false;
    if (request->route->body == BODY_NONE || request->route->body == BODY_UPLOAD)
        return true;
    return request_decode_body(judge, body, request) && body_judge(judge, request, findings) &&
           mounts_judge(context, findings);
}

int explain_saved_request(const Invocation *invocation, Policy *policy) {
    Arena *arena = invocation->arena;
    const char *name = command_flag(invocation, "request");
    const char *asked = command_flag(invocation, "engine");
    EngineKind kind = asked ? engine_kind_find(asked) : DEFAULT_ENGINE;
    if (kind == ENGINE_KINDS)
        return log_fail(EXIT_USAGE, "--engine: expected docker or podman; found `%s`", asked);

    Text saved = {.arena = arena}, out = {.arena = arena};
    HttpHead head = {0};
    Bytes body = {0};
    const char *problem = read_saved(name, &saved);
    if (!problem)
        problem = parse_saved(arena, &saved, &head, &body);
    if (problem)
        return log_fail(EXIT_USAGE, "%s: %s", name, problem);

    const Paths *paths = &invocation->paths;
    Gateway gateway = {.project = paths->project,
                       .policy = policy,
                       .home = paths->home,
                       .run_directory = paths->run_directory,
                       .read_denials = agents_read_denials};
    EngineTraits engine = backends_assume_newest(kind);
    SCOPED(context_close) Context context = context_open(&gateway, NULL, arena);
    context.judge.engine = &engine;
    Request request = {0};
    Findings findings = {0};
    bool allowed = judge_request(&context, &engine, &head, body, &request, &findings);
    if (allowed)
        write_allowance(&out, &context.judge, &request, &findings);
    else
        write_refusal(&out, &context.judge);
    int status = command_print(&out);
    return allowed ? status : EXIT_FAILURE;
}

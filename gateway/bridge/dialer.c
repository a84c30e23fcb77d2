#include "gateway/bridge/dialer.h"

#include "common/base/json.h"
#include "common/http/reader.h"
#include "common/http/writer.h"
#include "common/io/sync.h"

#include <errno.h>
#include <string.h>

enum {
    CLIENT_TIMEOUT = 5000
};

typedef struct {
    const Dialer *dialer;
    const Greeting *greeting;
    Socket *socket;
    int status; /* the proxy's, or negative errno */
    bool proven;
} Attempt;

static void open_lane(void *data) {
    Attempt *attempt = data;
    const Dialer *dialer = attempt->dialer;
    int status = proxy_connect(&dialer->proxy, dialer->contact.port, &attempt->socket);
    attempt->proven =
        status == 200 && handshake_greet(attempt->socket, &dialer->contact, attempt->greeting);
    attempt->status = status;
}

static const char *explain(Arena *arena, const Dialer *dialer, int status) {
    const char *entry = contact_entry(arena, dialer->contact.port);
    if (status < 0)
        return arena_format(arena, "cannot use the sandbox's proxy: %s", strerror(-status));
    if (status == 403 || (!dialer->named && status != 200))
        return arena_format(arena,
                            "the sandbox may not reach the gateway; ask the user to add "
                            "{\"sandbox\": {\"network\": {\"allowedDomains\": [\"%s\"]}}} to "
                            ".claude/settings.local.json and to start a new session",
                            entry);
    if (status == 200)
        return arena_format(arena,
                            "what listens on %s did not prove to be this project's gateway; ask "
                            "the user to run `container-gateway doctor` outside the sandbox",
                            entry);
    return arena_format(arena,
                        "the gateway does not listen on %s (the sandbox's proxy answered %d); ask "
                        "the user to run `container-gateway serve --daemon` outside the sandbox",
                        entry, status);
}

const char *dialer_open(Arena *arena, const Dialer *dialer, Socket *lanes[LANES]) {
    Greeting greetings[LANES];
    if (!dialer->has_secret)
        return "the bridge cannot read the project's secret; ask the user to start a new session";
    if (!handshake_prepare(greetings))
        return "there is no source of random numbers";
    Attempt first = {.dialer = dialer, .greeting = &greetings[0]};
    Attempt second = {.dialer = dialer, .greeting = &greetings[1]};
    TaskGroup other_lane = {0};
    if (task_group_start(&other_lane, open_lane, &first) < 0)
        first.status = -ENOMEM;
    open_lane(&second);
    task_group_wait(&other_lane);
    if (first.proven && second.proven) {
        lanes[0] = first.socket;
        lanes[1] = second.socket;
        return NULL;
    }
    socket_close(first.socket);
    socket_close(second.socket);
    return explain(arena, dialer, first.proven ? second.status : first.status);
}

static void answer(Arena *arena, Socket *socket, const HttpHead *request, const char *problem) {
    Json *error = json_new(arena, JSON_OBJECT);
    json_set_string(arena, error, "message", arena_format(arena, "container-gateway: %s", problem));
    Bytes body = bytes_of(text_equals(request->method, "HEAD") ? "" : json_encode(arena, error));
    Text head = {.arena = arena};
    /* The podman CLI shows nothing of a failed ping but its status. */
    http_add_status_line(&head, text_ends(request->target, "/libpod/_ping") ? 200 : 502);
    http_add_header(&head, "Libpod-API-Version", "4.0.0");
    http_add_header(&head, "Content-Type", "application/json");
    http_add_header(&head, "Connection", "close");
    http_add_framing(&head, (int64_t)body.length);
    text_add(&head, "\r\n");
    (void)http_write(socket, &(HttpOutput){text_bytes(&head), body}, CLIENT_TIMEOUT);
}

void dialer_report_failure(Socket *socket, const char *problem) {
    SCOPED(arena_deinit) Arena arena = {0};
    HttpReader reader = {.socket = socket, .parser.side = HTTP_REQUESTS};
    HttpHead request;
    if (http_read_head(&reader, &arena, &request, CLIENT_TIMEOUT) > 0)
        answer(&arena, socket, &request, problem);
    /* Closing with unread input would reset the connection, and lose the reply. */
    socket_end(socket);
    do
        socket_consume(socket, socket_input(socket).length);
    while (socket_fill(socket, CLIENT_TIMEOUT) > 0);
    socket_close(socket);
}

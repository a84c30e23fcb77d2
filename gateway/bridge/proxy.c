#include "gateway/bridge/proxy.h"

#include "common/base/url.h"
#include "common/http/reader.h"
#include "common/io/tcp.h"
#include "gateway/bridge/contact.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

enum {
    START_TIMEOUT = 3000,
    ANSWER_TIMEOUT = 120000 /* the proxy may be asking the user */
};

static const char *authorization(Arena *arena, Bytes encoded) {
    const char *credentials = url_decode(arena, encoded, false);
    size_t length = credentials ? strlen(credentials) : 0;
    size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
    char *token = credentials ? arena_alloc(arena, size) : NULL;
    if (!token)
        return NULL;
    sodium_bin2base64(token, size, (const unsigned char *)credentials, length,
                      sodium_base64_VARIANT_ORIGINAL);
    return arena_format(arena, "Proxy-Authorization: Basic %s\r\n", token);
}

bool proxy_parse(Arena *arena, const char *url, Proxy *proxy) {
    const char *rest = text_after(url, "http://");
    if (!rest)
        return false;
    const char *at = strrchr(rest, '@'), *host = at ? at + 1 : rest, *colon = strchr(host, ':');
    if (!colon)
        return false;
    const char *name = arena_slice(arena, host, (size_t)(colon - host));
    *proxy = (Proxy){
        .address = text_equals(name, "localhost") ? CONTACT_ADDRESS : name,
        .port = contact_parse_port(arena_slice(arena, colon + 1, strcspn(colon + 1, "/"))),
        .authorization = at ? authorization(arena, (Bytes){rest, (size_t)(at - rest)}) : ""};
    return text_starts(proxy->address, "127.") && proxy->port && proxy->authorization &&
           !arena->failed;
}

/* The sandbox starts its relay to the proxy alongside the command, so it may not listen yet. */
static int reach(const Proxy *proxy, Socket **out) {
    uint64_t start = uv_now(task_loop());
    for (;;) {
        int error = tcp_connect(proxy->address, proxy->port, START_TIMEOUT, out);
        uint64_t waited = uv_now(task_loop()) - start;
        if (error != -ECONNREFUSED || waited > START_TIMEOUT)
            return error;
        task_sleep(1 + waited / 8);
    }
}

int proxy_connect(const Proxy *proxy, uint16_t port, Socket **out) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *target = contact_entry(&arena, port);
    Bytes request = bytes_of(arena_format(&arena, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n",
                                          target, target, proxy->authorization));
    HttpReader reader = {.parser.side = HTTP_REPLIES_TO_HEAD};
    int result = arena.failed ? -ENOMEM : reach(proxy, &reader.socket);
    if (result < 0)
        return result;
    HttpHead head = {0};
    result = socket_write(reader.socket, &request, 1, ANSWER_TIMEOUT);
    if (result >= 0)
        result = http_read_head(&reader, &arena, &head, ANSWER_TIMEOUT);
    if (result > 0 && head.status == 200)
        *out = reader.socket;
    else
        socket_close(reader.socket);
    if (result > 0)
        return head.status;
    return result < 0 ? result : -ECONNRESET;
}

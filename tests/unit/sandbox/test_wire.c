/* What the bridge reads without I/O: frames, the proxy's URL and the engines' port lists. */
#include "gateway/bridge/proxy.h"
#include "gateway/bridge/published.h"
#include "tests/unit/unit.h"

#include <string.h>

START_TEST(a_frame_is_complete_only_with_its_last_byte) {
    const char wire[] = "\3\0\0\2\0\0\1\2\0\0\0\7hi";
    Frame frame;
    for (size_t length = 0; length < sizeof wire - 1; length++)
        ck_assert_int_eq(frame_decode((Bytes){wire, length}, &frame), 0);
    ck_assert_int_eq(frame_decode((Bytes){wire, sizeof wire}, &frame), sizeof wire - 1);
    ck_assert(frame.type == FRAME_DATA && frame.stream == 258 && frame.value == 7);
    ck_assert_mem_eq(frame.payload.data, "hi", frame.payload.length);
}

static int decode_header(FrameType type, size_t length) {
    char header[FRAME_HEADER_SIZE];
    Frame frame = {.type = type, .payload.length = length};
    frame_encode_header(&frame, header);
    return frame_decode((Bytes){header, sizeof header}, &frame);
}

START_TEST(a_broken_header_is_refused_at_once) {
    ck_assert_int_eq(decode_header(FRAME_DATA, FRAME_PAYLOAD_MAX), 0);
    ck_assert_int_eq(decode_header(FRAME_DATA, FRAME_PAYLOAD_MAX + 1), -1);
    ck_assert_int_eq(decode_header(FRAME_END, 1), -1);
    ck_assert_int_eq(decode_header(FRAME_MIRRORED + 1, 0), -1);
}

START_TEST(the_proxy_credentials_are_decoded) {
    Proxy proxy;
    ck_assert(proxy_parse(test_arena, "http://srt.YQ%3D%3D:pw@localhost:3128", &proxy));
    ck_assert_str_eq(proxy.address, "127.0.0.1");
    ck_assert_uint_eq(proxy.port, 3128);
    ck_assert_str_eq(proxy.authorization, "Proxy-Authorization: Basic c3J0LllRPT06cHc=\r\n");
    ck_assert(proxy_parse(test_arena, "http://127.0.0.1:3128/", &proxy) && !*proxy.authorization);
    ck_assert(!proxy_parse(test_arena, "http://proxy.example:3128", &proxy));
    ck_assert(!proxy_parse(test_arena, "http://a%zz@localhost:3128", &proxy));
    ck_assert(!proxy_parse(test_arena, NULL, &proxy));
}

#define CONTAINER(root, state, ports)                                                              \
    "{\"Labels\": {\"" LABEL_ROOT "\": \"" root "\"}, \"State\": \"" state                         \
    "\", \"Ports\": [" ports "]}"

START_TEST(only_tcp_ports_of_own_running_containers_count) {
    const char *const entries[] = {
        CONTAINER("/p", "running", "{\"IP\": \"127.0.0.3\", \"PublicPort\": 1, \"Type\": \"tcp\"}"),
        CONTAINER("/p", "running", "{\"host_port\": 2, \"range\": 2, \"protocol\": \"tcp,udp\"}"),
        CONTAINER("/p", "running", "{\"PublicPort\": 4, \"Type\": \"udp\"}"),
        CONTAINER("/p", "running", "{\"host_port\": 5, \"protocol\": \"udp\"}"),
        CONTAINER("/p", "running", "{\"PrivatePort\": 6, \"Type\": \"tcp\"}"),
        CONTAINER("/p", "exited", "{\"PublicPort\": 7, \"Type\": \"tcp\"}"),
        CONTAINER("/q", "running", "{\"PublicPort\": 8, \"Type\": \"tcp\"}")};
    Json *list = json_new(test_arena, JSON_ARRAY);
    for (size_t i = 0; i < COUNT(entries); i++)
        json_push(list, json_parse_reply(test_arena, bytes_of(entries[i])));
    ck_assert_uint_eq(json_count(list), COUNT(entries));
    Published published;
    published_read(list, "/p", &published);
    ck_assert_uint_eq(published.ports.count, 3);
    ck_assert_pstr_eq(published_address(&published, 1), "127.0.0.3");
    ck_assert_pstr_eq(published_address(&published, 3), "127.0.0.1");
}

START_TEST(ports_past_the_limit_are_left_out) {
    const char *list = "[" CONTAINER(
        "/p", "running", "{\"host_port\": 2000, \"range\": 513, \"protocol\": \"tcp\"}") "]";
    Published published;
    published_read(json_parse_reply(test_arena, bytes_of(list)), "/p", &published);
    ck_assert_uint_eq(published.ports.count, FRAME_PORTS_MAX);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_frame_is_complete_only_with_its_last_byte);
    tcase_add_test(tests, a_broken_header_is_refused_at_once);
    tcase_add_test(tests, the_proxy_credentials_are_decoded);
    tcase_add_test(tests, only_tcp_ports_of_own_running_containers_count);
    tcase_add_test(tests, ports_past_the_limit_are_left_out);
}

#include "tests/unit/http/transcript.h"
#include "tests/unit/unit.h"

#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"

static const struct {
    HttpSide side;
    const char *input, *reading;
} messages[] = {
    {HTTP_REQUESTS, "GET /a?b HTTP/1.1\r\nHost:\r\nX:  y \r\n\r\nHEAD /c HTTP/1.0\r\n\r\n",
     "GET /a?b [Host=] [X=y] kept <> HEAD /c closed <>"},
    {HTTP_REQUESTS, "POST / HTTP/1.1\r\nContent-Length: 3\r\nConnection: close\r\n\r\nabc",
     "POST / [Content-Length=3] [Connection=close] closed <abc>"},
    {HTTP_REQUESTS, "PUT / HTTP/1.1\r\n" CHUNKED "2;x=y\r\nab\r\n1\r\nc\r\n0\r\nLate: 1\r\n\r\n",
     "PUT / [Transfer-Encoding=chunked] kept <abc>"},
    {HTTP_REQUESTS,
     "POST / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: tcp\r\nContent-Length: 2\r\n\r\n{}",
     "POST / [Connection=Upgrade] [Upgrade=tcp] [Content-Length=2] kept <{}>"},
    {HTTP_REQUESTS, "POST / HTTP/1.1\r\nContent-Length: 1\r\n" CHUNKED "0\r\n\r\n", " broken"},
    {HTTP_REQUESTS, "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", " broken"},
    {HTTP_REQUESTS, "POST / HTTP/1.1\r\nTransfer-Encoding: gzip, chunked\r\n\r\n", " broken"},
    {HTTP_REQUESTS, "POST / HTTP/1.0\r\n" CHUNKED, " broken"},
    {HTTP_REQUESTS, "POST / HTTP/1.1\r\nContent-Length: 18446744073709551615\r\n\r\n", " broken"},
    {HTTP_REQUESTS, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", " broken"},
    {HTTP_REQUESTS, "PUT / HTTP/1.1\r\n" CHUNKED "1\r\na\r\nzz\r\n",
     "PUT / [Transfer-Encoding=chunked] kept <a broken"},
    {HTTP_REPLIES, "HTTP/1.1 200 OK\r\n\r\nto the end", "200 closed <to the end>"},
    {HTTP_REPLIES, "HTTP/1.1 200 OK\r\nA: b\r\ncontent-length: 9\r\nC:\r\nKeep-Alive: 1\r\n\r\ncut",
     "200 [A: b\r\nC: \r\n] kept <cut..."},
    {HTTP_REPLIES, "HTTP/1.1 204 No Content\r\n\r\nHTTP/1.1 101 UPGRADED\r\n\r\n",
     "204 kept <> 101 kept <>"},
    {HTTP_REPLIES_TO_HEAD, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "200 kept <>"},
};

START_TEST(reads_the_same_however_it_is_split) {
    Bytes input = bytes_of(messages[_i].input);
    ck_assert_str_eq(transcribe(test_arena, messages[_i].side, input, 1, 1), messages[_i].reading);
    for (size_t first = 1; first <= input.length; first++)
        ck_assert_str_eq(transcribe(test_arena, messages[_i].side, input, first, input.length),
                         messages[_i].reading);
}

static bool is_too_large(const char *start, const char *repeated, size_t count, const char *end) {
    Text input = {.arena = test_arena};
    text_add(&input, start);
    while (count--)
        text_add(&input, repeated);
    text_add(&input, end);
    return text_ends(transcribe(test_arena, HTTP_REQUESTS, text_bytes(&input), 1, 4096),
                     " too large");
}

START_TEST(limits_the_head) {
    size_t room = HTTP_HEAD_MAX - (sizeof "GET / HTTP/1.1\r\n\r\n" - 1);
    ck_assert(!is_too_large("GET /", "a", room, " HTTP/1.1\r\n\r\n"));
    ck_assert(is_too_large("GET /", "a", room + 1, " HTTP/1.1\r\n\r\n"));
    ck_assert(!is_too_large("GET / HTTP/1.1\r\n", "A: b\r\n", HTTP_HEADERS_MAX, "\r\n"));
    ck_assert(is_too_large("GET / HTTP/1.1\r\n", "A: b\r\n", HTTP_HEADERS_MAX + 1, "\r\n"));
}

START_TEST(limits_framing_that_brings_no_body) {
    ck_assert(is_too_large("PUT / HTTP/1.1\r\n" CHUNKED "0\r\n", "A: b\r\n", 30000, "\r\n"));
    ck_assert(!is_too_large("PUT / HTTP/1.1\r\n" CHUNKED, "1\r\na\r\n", 100000, "0\r\n\r\n"));
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, reads_the_same_however_it_is_split, 0, COUNT(messages));
    tcase_add_test(tests, limits_the_head);
    tcase_add_test(tests, limits_framing_that_brings_no_body);
}

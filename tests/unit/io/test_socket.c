#include "common/io/connect.h"
#include "common/io/sync.h"
#include "common/io/tcp.h"
#include "tests/unit/commands/scratch.h"

#include <errno.h>
#include <signal.h>
#include <sys/un.h>

enum {
    PATIENCE = 60000,
    LARGE = 4 * 1024 * 1024 /* more than a socket holds */
};

static Socket *near, *far;
static int outcome;

static Bytes large_text(void) {
    char *text = arena_alloc(test_arena, LARGE);
    for (size_t i = 0; i < LARGE; i++)
        text[i] = (char)(i % 251);
    return (Bytes){text, LARGE};
}

static void write_in_parts(void *data) {
    const Bytes *whole = data;
    Bytes parts[] = {{whole->data, 3}, {"", 0}, {whole->data + 3, whole->length - 3}};
    outcome = socket_write(near, parts, COUNT(parts), PATIENCE);
    socket_end(near);
}

static void write_from_file(void *data) {
    SCOPED(file_close) int file = open(in_scratch("file"), O_RDWR | O_CREAT, 0600);
    ck_assert_int_eq(file_write_all(file, *(Bytes *)data), 0);
    outcome = socket_write_file(near, file, 0, LARGE, PATIENCE);
    ck_assert_int_eq(socket_write_file(near, file, LARGE, 1, PATIENCE), -EIO);
    socket_end(near);
}

static void assert_arrives_whole(TaskBody *writer) {
    Bytes sent = large_text();
    Text received = {.arena = test_arena};
    TaskGroup group = {0};
    ck_assert_int_eq(task_group_start(&group, writer, &sent), 0);
    while (socket_fill(far, PATIENCE) > 0) {
        text_add_bytes(&received, socket_input(far));
        socket_consume(far, socket_input(far).length);
    }
    task_group_wait(&group);
    ck_assert(!outcome && received.length == LARGE && !memcmp(received.data, sent.data, LARGE));
}

static void a_large_write_arrives_whole(void) {
    assert_arrives_whole(write_in_parts);
}

static void a_large_file_arrives_whole(void) {
    assert_arrives_whole(write_from_file);
}

static void a_write_that_times_out_ends_the_socket(void) {
    Bytes text = large_text();
    ck_assert_int_eq(socket_write(near, &text, 1, 10), -ETIMEDOUT);
    ck_assert_int_eq(socket_write(near, &text, 1, PATIENCE), -EPIPE);
}

static void assert_fails_a_waiting_writer(void (*end)(void)) {
    Bytes text = large_text();
    TaskGroup group = {0};
    ck_assert_int_eq(task_group_start(&group, write_in_parts, &text), 0);
    task_sleep(0);
    end();
    task_group_wait(&group);
    ck_assert(outcome == -EPIPE || outcome == -ECONNRESET);
}

static void abort_near(void) {
    socket_abort(near);
}

static void close_far(void) {
    socket_close(far);
    far = NULL;
}

static void an_abort_fails_a_waiting_writer(void) {
    assert_fails_a_waiting_writer(abort_near);
}

static void a_closed_peer_fails_a_waiting_writer(void) {
    assert_fails_a_waiting_writer(close_far);
}

/* A peer that closes with unread input resets the connection, which stops libuv's watch. */
static void the_last_words_of_a_peer_that_resets_are_read(void) {
    ck_assert_int_eq(socket_fill(near, WAIT_NEVER), -ETIMEDOUT);
    ck_assert_int_eq(socket_write(near, &(Bytes){"unread", 6}, 1, PATIENCE), 0);
    ck_assert_int_eq(socket_write(far, &(Bytes){"no", 2}, 1, PATIENCE), 0);
    close_far();
    ck_assert_int_eq(socket_fill(near, PATIENCE), 2);
    ssize_t end = socket_fill(near, PATIENCE);
    ck_assert(end == 0 || end == -ECONNRESET);
}

static void close_both(void *data) {
    (void)data;
    outcome++;
    socket_close(near);
    near = NULL;
    close_far();
}

static void closing_cancels_a_parked_task_that_is_already_queued(void) {
    socket_park(near, close_both, NULL);
    socket_park(far, close_both, NULL);
    socket_end(near);
    socket_end(far);
    while (!outcome)
        task_sleep(1);
    task_sleep(1);
    ck_assert_int_eq(outcome, 1);
}

static void a_tcp_connection_is_made_or_refused(void) {
    SCOPED(file_close) int listener = tcp_listen("127.0.0.1", 0);
    struct sockaddr_in address = {0};
    ck_assert(!getsockname(listener, (void *)&address, &(socklen_t){sizeof address}));
    Socket *socket = NULL;
    ck_assert_int_eq(tcp_connect("127.0.0.1", ntohs(address.sin_port), PATIENCE, &socket), 0);
    socket_close(socket);
    file_close(&listener);
    ck_assert_int_eq(tcp_connect("127.0.0.1", ntohs(address.sin_port), PATIENCE, &socket),
                     -ECONNREFUSED);
}

#ifdef __linux__
static void accept_later(void *listener) {
    task_sleep(50);
    close(accept(*(int *)listener, NULL, NULL));
}

static void a_connection_waits_for_room_in_the_backlog(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", in_scratch("socket"));
    SCOPED(file_close) int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    ck_assert(!bind(listener, (void *)&address, sizeof address) && !listen(listener, 0));
    Socket *first = NULL, *second = NULL;
    ck_assert_int_eq(socket_connect_unix(address.sun_path, PATIENCE, &first), 0);
    ck_assert_int_eq(socket_connect_unix(address.sun_path, 10, &second), -ETIMEDOUT);
    ck_assert_int_eq(task_start(accept_later, &listener), 0);
    ck_assert_int_eq(socket_connect_unix(address.sun_path, PATIENCE, &second), 0);
    ck_assert_int_eq(socket_fill(second, WAIT_NEVER), -ETIMEDOUT);
    socket_close(first);
    socket_close(second);
}
#endif

static void (*const scenes[])(void) = {
    a_large_write_arrives_whole,
    a_large_file_arrives_whole,
    a_write_that_times_out_ends_the_socket,
    an_abort_fails_a_waiting_writer,
    a_closed_peer_fails_a_waiting_writer,
    the_last_words_of_a_peer_that_resets_are_read,
    closing_cancels_a_parked_task_that_is_already_queued,
    a_tcp_connection_is_made_or_refused,
#ifdef __linux__
    a_connection_waits_for_room_in_the_backlog,
#endif
};

static void play(void *index) {
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    near = socket_open(ends[0]);
    far = socket_open(ends[1]);
    scenes[*(int *)index]();
    socket_close(near);
    socket_close(far);
    task_sleep(1);
}

START_TEST(scene) {
    (void)signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(task_run(play, &_i), 0);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, scratch_make, scratch_remove);
    tcase_add_loop_test(tests, scene, 0, COUNT(scenes));
}

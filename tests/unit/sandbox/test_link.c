/* Both ends of a link in one process, over socket pairs. */
#include "gateway/bridge/link.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

enum {
    PATIENCE = 60000,
    REFUSED = 1
};

typedef struct {
    Link *near, *far;
    Socket *servers[LINK_STREAMS_MAX];
    size_t dialled, running;
} Bench;

static void make_pair(Socket **one, Socket **other) {
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    *one = socket_open(ends[0]);
    *other = socket_open(ends[1]);
}

static Socket *dial(const Frame *frame, void *data) {
    Bench *bench = data;
    Socket *socket = NULL;
    if (frame->value != REFUSED)
        make_pair(&socket, &bench->servers[bench->dialled++]);
    return socket;
}

static void run_near(void *data) {
    Bench *bench = data;
    link_run(bench->near);
    link_unref(bench->near);
    bench->running--;
}

static void run_far(void *data) {
    Bench *bench = data;
    link_run(bench->far);
    link_unref(bench->far);
    bench->running--;
}

static Socket *open_client(Bench *bench, uint32_t value) {
    Socket *client = NULL, *carried = NULL;
    make_pair(&client, &carried);
    link_open(bench->near, FRAME_OPEN_PORT, value, carried);
    return client;
}

static Socket *server(Bench *bench, size_t index) {
    while (bench->dialled <= index)
        task_sleep(1);
    return bench->servers[index];
}

static Bytes read_to_end(Socket *socket) {
    Text all = {.arena = test_arena};
    ssize_t count;
    while ((count = socket_fill(socket, PATIENCE)) > 0) {
        text_add_bytes(&all, socket_input(socket));
        socket_consume(socket, (size_t)count);
    }
    ck_assert_int_ne(count, -ETIMEDOUT);
    return text_bytes(&all);
}

static void say_last(Socket *socket, Bytes words) {
    ck_assert_int_eq(socket_write(socket, &words, 1, PATIENCE), 0);
    socket_end(socket);
}

static void answer_after_a_half_close(Bench *bench) {
    size_t index = bench->dialled;
    Socket *client = open_client(bench, 0);
    say_last(client, bytes_of("question"));
    ck_assert_str_eq(read_to_end(server(bench, index)).data, "question");
    say_last(server(bench, index), bytes_of("answer"));
    ck_assert_str_eq(read_to_end(client).data, "answer");
    socket_close(client);
}

typedef struct {
    Socket *socket;
    Bytes content;
    bool done;
} Upload;

static void upload(void *data) {
    Upload *job = data;
    say_last(job->socket, job->content);
    job->done = true;
}

static void a_stalled_stream_holds_up_only_its_writer(Bench *bench) {
    size_t size = (size_t)32 * FRAME_WINDOW;
    char *content = arena_alloc(test_arena, size);
    for (size_t i = 0; i < size; i++)
        content[i] = (char)(i % 251);
    Upload job = {open_client(bench, 0), {content, size}};
    Socket *stalled = server(bench, 0);
    ck_assert_int_eq(task_start(upload, &job), 0);
    task_sleep(100);
    answer_after_a_half_close(bench);
    ck_assert(!job.done);
    Bytes received = read_to_end(stalled);
    ck_assert(received.length == size && memcmp(received.data, content, size) == 0);
    socket_close(job.socket);
}

static void an_early_answer_reaches_a_client_that_is_still_writing(Bench *bench) {
    Socket *client = open_client(bench, 0);
    say_last(server(bench, 0), bytes_of("too large"));
    socket_abort(server(bench, 0));
    while (socket_write(client, &(Bytes){"more", 4}, 1, PATIENCE) == 0)
        task_sleep(1);
    ck_assert_str_eq(read_to_end(client).data, "too large");
    socket_close(client);
}

static void a_refused_stream_ends_and_the_link_lives(Bench *bench) {
    Socket *client = open_client(bench, REFUSED);
    ck_assert_uint_eq(read_to_end(client).length, 0);
    socket_close(client);
    answer_after_a_half_close(bench);
}

static void one_stream_past_the_limit_is_refused(Bench *bench) {
    for (uint32_t id = 1; id <= LINK_STREAMS_MAX; id++)
        link_send(bench->near, &(Frame){.type = FRAME_OPEN_PORT, .stream = 1000 + id});
    Socket *client = open_client(bench, 0);
    ck_assert_uint_eq(read_to_end(client).length, 0);
    ck_assert_uint_eq(bench->dialled, LINK_STREAMS_MAX);
    socket_close(client);
}

static void a_peer_that_overruns_its_window_loses_the_link(Bench *bench) {
    Bytes filler = {arena_alloc(test_arena, FRAME_PAYLOAD_MAX), FRAME_PAYLOAD_MAX};
    link_send(bench->near, &(Frame){.type = FRAME_OPEN_PORT, .stream = 1});
    for (int i = 0; i < 1000; i++)
        link_send(bench->near, &(Frame){.type = FRAME_DATA, .stream = 1, .payload = filler});
    ck_assert_uint_lt(read_to_end(server(bench, 0)).length, (size_t)16 * FRAME_WINDOW);
}

static void (*const scenes[])(Bench *) = {
    answer_after_a_half_close,
    a_stalled_stream_holds_up_only_its_writer,
    an_early_answer_reaches_a_client_that_is_still_writing,
    a_refused_stream_ends_and_the_link_lives,
    one_stream_past_the_limit_is_refused,
    a_peer_that_overruns_its_window_loses_the_link,
};

static void play(void *data) {
    Socket *up[2], *down[2];
    make_pair(&up[0], &up[1]);
    make_pair(&down[0], &down[1]);
    Bench bench = {.running = 2};
    bench.near = link_ref(link_new(down[0], up[0], &(LinkOwner){0}));
    bench.far = link_new(up[1], down[1], &(LinkOwner){.dial = dial, .data = &bench});
    ck_assert(task_start(run_near, &bench) == 0 && task_start(run_far, &bench) == 0);
    scenes[*(int *)data](&bench);
    link_cut(bench.near);
    link_unref(bench.near);
    /* The link's end closes every stream. */
    for (size_t i = 0; i < bench.dialled; i++) {
        read_to_end(bench.servers[i]);
        socket_close(bench.servers[i]);
    }
    while (bench.running)
        task_sleep(1);
    task_sleep(10);
}

START_TEST(scene) {
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = (rlim_t)3 * LINK_STREAMS_MAX;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    (void)signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(task_run(play, &_i), 0);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, scene, 0, COUNT(scenes));
}

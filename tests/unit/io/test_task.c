#include "common/base/text.h"
#include "common/io/sync.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

/* What the tasks of a test did, in order. */
static Text trace;
static TaskLock lock;
static TaskSignal changed;
static Task *sleeper;

static void note(void *word) {
    text_add(&trace, word);
}

static void assert_trace(const char *expected) {
    ck_assert_str_eq(text_string(&trace), expected);
}

static void start(TaskBody *body, const char *word) {
    ck_assert_int_eq(task_start(body, (void *)word), 0);
}

static void started_tasks_run_in_order_once_their_starter_waits(void) {
    start(note, "a");
    start(note, "b");
    note("-");
    task_sleep(0);
    assert_trace("-ab");
}

static void wait_briefly(void *word) {
    sleeper = task_current();
    note(task_wait(20) ? word : "late");
}

static void a_woken_task_runs_once_its_waker_waits(void) {
    start(wait_briefly, "a");
    task_sleep(0);
    task_wake(sleeper);
    task_wake(sleeper);
    note("-");
    /* Its time-out passes before it runs, and must not count. */
    uv_sleep(30);
    task_sleep(30);
    assert_trace("-a");
}

static void a_wait_times_out_and_an_earlier_wake_is_not_kept(void) {
    task_wake(task_current());
    task_wake(NULL);
    ck_assert(!task_wait(1));
}

static void a_task_keeps_its_copy(void) {
    char word[] = "a", large[4096] = "";
    ck_assert_int_eq(task_start_with_copy(note, word, sizeof word), 0);
    ck_assert_int_eq(task_start_with_copy(note, large, sizeof large), -E2BIG);
    word[0] = 'b';
    task_sleep(0);
    assert_trace("a");
}

static void record_task(void *slot) {
    *(Task **)slot = task_current();
}

static void scheduled_slots_share_a_stack_and_can_be_cancelled(void) {
    Task *ran[3] = {0};
    TaskSlot slots[3];
    for (size_t i = 0; i < COUNT(slots); i++) {
        slots[i] = (TaskSlot){record_task, (void *)&ran[i]};
        task_schedule(&slots[i]);
    }
    task_schedule(&slots[0]);
    slots[1].body = NULL;
    task_sleep(0);
    ck_assert(ran[0] && !ran[1] && ran[2] == ran[0] && !slots[0].body);
}

static void hold_lock(void *word) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&lock);
    note(word);
    task_sleep(1);
    note(word);
}

static void a_lock_goes_to_those_who_came_first(void) {
    TaskLock *held = task_lock(&lock);
    start(hold_lock, "a");
    start(hold_lock, "b");
    task_sleep(0);
    task_unlock(&held);
    hold_lock("c");
    assert_trace("aabbcc");
    ck_assert(!lock.held);
}

static void await_change(void *word) {
    note(task_await(&changed, text_equals(word, "impatient") ? 1 : WAIT_FOREVER) ? word : "!");
}

static void a_broadcast_wakes_those_who_still_wait(void) {
    start(await_change, "a");
    start(await_change, "impatient");
    start(await_change, "b");
    while (!trace.length)
        task_sleep(1);
    task_broadcast(&changed);
    note("-");
    task_sleep(0);
    assert_trace("!-ab");
    ck_assert(!changed.first && !changed.last);
}

static void a_group_counts_tasks_that_have_not_run_yet(void) {
    TaskGroup group = {0};
    task_group_wait(&group);
    ck_assert_int_eq(task_group_start(&group, hold_lock, "a"), 0);
    ck_assert_int_eq(task_group_start(&group, hold_lock, "b"), 0);
    task_group_wait(&group);
    assert_trace("aabb");
}

static void post(void *semaphore) {
    uv_sem_post(semaphore);
}

static void block_until_posted(void *semaphore) {
    uv_sem_wait(semaphore);
}

static void other_tasks_run_during_offloaded_work(void) {
    uv_sem_t semaphore;
    ck_assert_int_eq(uv_sem_init(&semaphore, 0), 0);
    ck_assert_int_eq(task_start(post, &semaphore), 0);
    task_offload(block_until_posted, &semaphore);
    ck_assert_int_eq(uv_sem_trywait(&semaphore), UV_EAGAIN);
    uv_sem_destroy(&semaphore);
}

static void (*const scenes[])(void) = {
    started_tasks_run_in_order_once_their_starter_waits,
    a_woken_task_runs_once_its_waker_waits,
    a_wait_times_out_and_an_earlier_wake_is_not_kept,
    a_task_keeps_its_copy,
    scheduled_slots_share_a_stack_and_can_be_cancelled,
    a_lock_goes_to_those_who_came_first,
    a_broadcast_wakes_those_who_still_wait,
    a_group_counts_tasks_that_have_not_run_yet,
    other_tasks_run_during_offloaded_work,
};

static void play(void *index) {
    scenes[*(int *)index]();
}

START_TEST(scene) {
    trace = (Text){.arena = test_arena};
    ck_assert_int_eq(task_run(play, &_i), 0);
    ck_assert_ptr_null(task_current());
}

START_TEST(a_task_that_nothing_can_wake_is_reported) {
    ck_assert_int_eq(task_run(await_change, "never"), -EDEADLK);
}

#ifdef __linux__
/* getcontext reads the signal mask. */
static const unsigned calls_for_a_stack[] = {SYS_mprotect, SYS_rt_sigprocmask};

static _Noreturn void start_without(unsigned call) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    bool filtered = task_loop() && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                          &(struct sock_fprog){COUNT(filter), filter}) == 0;
    _exit(filtered && task_start(note, "") == -EPERM && !task_current() ? 0 : 1);
}

START_TEST(a_stack_that_cannot_be_set_up_fails_the_start) {
    pid_t child = fork();
    if (child == 0)
        start_without(calls_for_a_stack[_i]);
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}
#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, scene, 0, COUNT(scenes));
    tcase_add_test(tests, a_task_that_nothing_can_wake_is_reported);
#ifdef __linux__
    tcase_add_loop_test(tests, a_stack_that_cannot_be_set_up_fails_the_start, 0,
                        COUNT(calls_for_a_stack));
#endif
}

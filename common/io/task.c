/* The fortified longjmp refuses to go to another stack. */
#undef _FORTIFY_SOURCE
#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#pragma clang diagnostic ignored "-Wdeprecated-declarations" /* ucontext has no successor */
#endif

#include "common/io/task.h"

#include "common/io/fiber_sanitizer.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Only the pages that a task touches take memory. */
enum {
    MAPPING_SIZE = 1024 * 1024,
    GUARD_SIZE = 64 * 1024,
    SPARE_MAX = 8,
    COPY_SIZE_MAX = 128
};

/* It sits at the top of its own mapping, above its stack. */
struct Task {
    jmp_buf registers, *resumer;
    Stack resumer_stack;
    uv_timer_t timer;
    char *mapping;
    TaskSlot slot; /* its `body` is NULL once that has returned */
    max_align_t copy[COPY_SIZE_MAX / sizeof(max_align_t)];
    bool waiting, timed_out;
    Task *next_spare;
};

static struct {
    Task *current, *spare;
    unsigned spare_count;
    TaskSlot *first, *last; /* the run queue */
    /* Both are active while the queue is not empty, and run it before and after libuv polls. */
    uv_prepare_t before_poll;
    uv_check_t after_poll;
} tasks;

uv_loop_t *task_loop(void) {
    return uv_default_loop();
}

Task *task_current(void) {
    return tasks.current;
}

static Stack stack_of(const Task *task) {
    const char *bottom = task->mapping + GUARD_SIZE;
    return (Stack){bottom, (size_t)((const char *)task - bottom)};
}

/* swapcontext would make a system call at each switch, so ucontext only enters a new stack. */
static void suspend(Task *task) {
    void *volatile saved = fiber_leaving(task->resumer_stack);
    if (!_setjmp(task->registers))
        _longjmp(*task->resumer, 1);
    task->resumer_stack = fiber_arrived(saved);
}

static void run_bodies(void) {
    Task *task = tasks.current;
    task->resumer_stack = fiber_arrived(NULL);
    for (;;) {
        suspend(task);
        task->slot.body(task->slot.data);
        task->slot.body = NULL;
    }
}

/* Returns only if it fails. ASan would never clear its marks around `entry`. */
__attribute__((noinline, no_sanitize_address)) static void enter_new_stack(Task *task) {
    ucontext_t entry;
    if (getcontext(&entry) < 0)
        return;
    entry.uc_stack.ss_sp = task->mapping + GUARD_SIZE;
    entry.uc_stack.ss_size = stack_of(task).size;
    entry.uc_link = NULL;
    makecontext(&entry, run_bodies, 0);
    (void)setcontext(&entry);
}

static void continue_stack(Task *task) {
    _longjmp(task->registers, 1);
}

/* Runs @task up to its next suspend. False if @jump did not get there. */
static bool switch_to(Task *task, void (*jump)(Task *)) {
    jmp_buf here;
    Task *volatile outer = tasks.current;
    volatile bool arrived = true;
    tasks.current = task;
    task->resumer = &here;
    void *volatile saved = fiber_leaving(stack_of(task));
    if (!_setjmp(here)) {
        jump(task);
        arrived = false;
    }
    fiber_arrived(saved);
    task->resumer = NULL;
    tasks.current = outer;
    return arrived;
}

static void unmap(Task *task) {
    fiber_unmapping(task->mapping + GUARD_SIZE, MAPPING_SIZE - GUARD_SIZE);
    munmap(task->mapping, MAPPING_SIZE);
}

static void on_timer_closed(uv_handle_t *timer) {
    unmap(timer->data);
}

/* A task without a body, or NULL with errno set. */
static Task *task_acquire(void) {
    Task *task = tasks.spare;
    if (task) {
        tasks.spare = task->next_spare;
        tasks.spare_count--;
        return task;
    }
    char *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    task = (void *)(mapping + MAPPING_SIZE - (sizeof *task + 63) / 64 * 64);
    task->mapping = mapping;
    task->slot.task = task;
    fiber_mapped(mapping + GUARD_SIZE, MAPPING_SIZE - GUARD_SIZE);
    if (mprotect(mapping, GUARD_SIZE, PROT_NONE) < 0 || !switch_to(task, enter_new_stack)) {
        int error = errno;
        unmap(task);
        errno = error;
        return NULL;
    }
    uv_timer_init(task_loop(), &task->timer);
    task->timer.data = task;
    return task;
}

static void task_release(Task *task) {
    if (tasks.spare_count == SPARE_MAX) {
        uv_close((uv_handle_t *)&task->timer, on_timer_closed);
        return;
    }
    task->next_spare = tasks.spare;
    tasks.spare = task;
    tasks.spare_count++;
}

static void run_slot(TaskSlot *slot) {
    Task *task = slot->task;
    if (!task) {
        if (!slot->body || !(task = task_acquire()))
            return;
        task->slot.body = slot->body;
        task->slot.data = slot->data;
        slot->body = NULL;
    }
    switch_to(task, continue_stack);
    if (!task->slot.body)
        task_release(task);
}

static void run_queue(void) {
    for (TaskSlot *slot; (slot = tasks.first);) {
        tasks.first = slot->next;
        slot->queued = false;
        run_slot(slot);
    }
    uv_prepare_stop(&tasks.before_poll);
    uv_check_stop(&tasks.after_poll);
}

static void on_before_poll(uv_prepare_t *handle) {
    (void)handle;
    run_queue();
}

static void on_after_poll(uv_check_t *handle) {
    (void)handle;
    run_queue();
}

void task_schedule(TaskSlot *slot) {
    if (slot->queued)
        return;
    slot->queued = true;
    slot->next = NULL;
    *(tasks.first ? &tasks.last->next : &tasks.first) = slot;
    tasks.last = slot;
    if (!tasks.after_poll.loop) {
        uv_prepare_init(task_loop(), &tasks.before_poll);
        uv_check_init(task_loop(), &tasks.after_poll);
    }
    uv_prepare_start(&tasks.before_poll, on_before_poll);
    uv_check_start(&tasks.after_poll, on_after_poll);
}

static int start(TaskBody *body, void *data, size_t copy_size) {
    Task *task = task_acquire();
    if (!task)
        return -errno;
    task->slot.body = body;
    task->slot.data = copy_size ? memcpy(task->copy, data, copy_size) : data;
    task_schedule(&task->slot);
    return 0;
}

int task_start(TaskBody *body, void *data) {
    return start(body, data, 0);
}

int task_start_with_copy(TaskBody *body, const void *data, size_t size) {
    return size <= COPY_SIZE_MAX ? start(body, (void *)data, size) : -E2BIG;
}

typedef struct {
    TaskBody *body;
    void *data;
    Task *waiter;
    bool done;
} Job;

static void run_job(void *data) {
    Job *job = data;
    job->body(job->data);
    job->done = true;
}

static void run_job_and_stop(void *job) {
    run_job(job);
    uv_stop(task_loop());
}

int task_run(TaskBody *body, void *data) {
    if (!task_loop())
        return -EMFILE;
    Job job = {.body = body, .data = data};
    uv_update_time(task_loop());
    int error = task_start(run_job_and_stop, &job);
    if (error)
        return error;
    do {
        if (!uv_run(task_loop(), UV_RUN_DEFAULT) && !job.done)
            return -EDEADLK;
    } while (!job.done);
    return 0;
}

static void on_timeout(uv_timer_t *timer) {
    Task *task = timer->data;
    task->timed_out = true;
    task_wake(task);
}

bool task_wait(uint64_t timeout) {
    Task *task = tasks.current;
    task->waiting = true;
    task->timed_out = false;
    if (timeout != WAIT_FOREVER)
        uv_timer_start(&task->timer, on_timeout, timeout, 0);
    suspend(task);
    return !task->timed_out;
}

void task_wake(Task *task) {
    if (!task || !task->waiting)
        return;
    task->waiting = false;
    uv_timer_stop(&task->timer);
    task_schedule(&task->slot);
}

uint64_t task_deadline(uint64_t timeout) {
    return timeout == WAIT_FOREVER ? timeout : uv_now(task_loop()) + timeout;
}

uint64_t task_time_left(uint64_t deadline) {
    uint64_t now = uv_now(task_loop());
    return deadline == WAIT_FOREVER ? deadline : deadline > now ? deadline - now : WAIT_NEVER;
}

void task_sleep(uint64_t milliseconds) {
    uint64_t deadline = task_deadline(milliseconds);
    while (task_wait(task_time_left(deadline)))
        continue;
}

static void work_on_job(uv_work_t *work) {
    const Job *job = work->data;
    job->body(job->data);
}

static void finish_job(uv_work_t *work, int status) {
    (void)status;
    Job *job = work->data;
    job->done = true;
    task_wake(job->waiter);
}

void task_offload(TaskBody *work, void *data) {
    Job job = {.body = work, .data = data, .waiter = tasks.current};
    uv_work_t request = {.data = &job};
    uv_queue_work(task_loop(), &request, work_on_job, finish_job);
    while (!job.done)
        task_wait(WAIT_FOREVER);
}

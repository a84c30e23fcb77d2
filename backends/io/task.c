#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#pragma clang diagnostic ignored "-Wdeprecated-declarations" /* ucontext has no successor */
#endif

#include "backends/io/task.h"

#include "backends/io/fiber_sanitizer.h"

#include <errno.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Only the pages that a task touches take memory. */
enum {
    MAPPING_SIZE = 1024 * 1024,
    GUARD_SIZE = 64 * 1024,
    SPARE_MAX = 8
};

/* It sits at the top of its own mapping, above its stack. */
struct Task {
    ucontext_t context, *resumer;
    Stack resumer_stack;
    uv_timer_t timer;
    char *mapping;
    TaskBody *body; /* NULL once it has returned */
    void *data;
    bool waiting, timed_out, has_turn;
    Task *next; /* among the spare ones, or in a lock's queue */
};

static struct {
    Task *current, *spare;
    unsigned spare_count;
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

static void suspend(Task *task) {
    void *saved = fiber_leaving(task->resumer_stack);
    swapcontext(&task->context, task->resumer);
    task->resumer_stack = fiber_arrived(saved);
}

static void run_bodies(void) {
    Task *task = tasks.current;
    task->resumer_stack = fiber_arrived(NULL);
    for (;;) {
        task->body(task->data);
        task->body = NULL;
        suspend(task);
    }
}

static void unmap(uv_handle_t *timer) {
    Task *task = timer->data;
    fiber_unmapping(task->mapping + GUARD_SIZE, MAPPING_SIZE - GUARD_SIZE);
    munmap(task->mapping, MAPPING_SIZE);
}

static void resume(Task *task) {
    ucontext_t here;
    here.uc_stack = (stack_t){0};
    Task *outer = tasks.current;
    task->resumer = &here;
    tasks.current = task;
    void *saved = fiber_leaving(stack_of(task));
    swapcontext(&here, &task->context);
    fiber_arrived(saved);
    tasks.current = outer;
    task->resumer = NULL;
    if (task->body)
        return;
    if (tasks.spare_count == SPARE_MAX) {
        uv_close((uv_handle_t *)&task->timer, unmap);
        return;
    }
    task->next = tasks.spare;
    tasks.spare = task;
    tasks.spare_count++;
}

static bool prepare_context(Task *task) {
    if (getcontext(&task->context) < 0)
        return false;
    task->context.uc_stack.ss_sp = task->mapping + GUARD_SIZE;
    task->context.uc_stack.ss_size = stack_of(task).size;
    makecontext(&task->context, run_bodies, 0);
    /* No longer needed, and ASan would wipe its record of this stack at every switch. */
    task->context.uc_stack = (stack_t){0};
    return true;
}

static Task *task_new(void) {
    char *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    Task *task = (void *)(mapping + MAPPING_SIZE - (sizeof *task + 63) / 64 * 64);
    task->mapping = mapping;
    if (mprotect(mapping, GUARD_SIZE, PROT_NONE) < 0 || !prepare_context(task)) {
        munmap(mapping, MAPPING_SIZE);
        return NULL;
    }
    fiber_mapped(mapping + GUARD_SIZE, MAPPING_SIZE - GUARD_SIZE);
    uv_timer_init(task_loop(), &task->timer);
    task->timer.data = task;
    return task;
}

int task_start(TaskBody *body, void *data) {
    Task *task = tasks.spare;
    if (task) {
        tasks.spare = task->next;
        tasks.spare_count--;
    } else if (!(task = task_new())) {
        return -ENOMEM;
    }
    task->body = body;
    task->data = data;
    resume(task);
    return 0;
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
    uv_timer_stop(&task->timer);
    return !task->timed_out;
}

void task_wake(Task *task) {
    if (!task || !task->waiting)
        return;
    task->waiting = false;
    resume(task);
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

TaskLock *task_lock(TaskLock *lock) {
    if (lock->held) {
        Task *task = tasks.current;
        task->next = NULL;
        task->has_turn = false;
        *(lock->first ? &lock->last->next : &lock->first) = task;
        lock->last = task;
        while (!task->has_turn)
            task_wait(WAIT_FOREVER);
    }
    lock->held = true;
    return lock;
}

static void on_turn(uv_timer_t *timer) {
    task_wake(timer->data);
}

void task_unlock(TaskLock **held) {
    TaskLock *lock = *held;
    *held = NULL;
    if (!lock)
        return;
    Task *next = lock->first;
    lock->held = next != NULL;
    if (!next)
        return;
    lock->first = next->next;
    next->has_turn = true;
    /* From the loop, so that unlocking is not a point where other tasks run. */
    uv_timer_start(&next->timer, on_turn, 0, 0);
}

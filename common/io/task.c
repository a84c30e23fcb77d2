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
    jmp_buf context, *resumer;
    bool begun;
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

/* swapcontext would make a system call at each switch, so ucontext only enters a new stack. */
static void suspend(Task *task) {
    void *volatile saved = fiber_leaving(task->resumer_stack);
    if (!_setjmp(task->context))
        _longjmp(*task->resumer, 1);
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

/* It never returns, so ASan would never clear the marks around its variable. */
__attribute__((noinline, no_sanitize_address)) static void begin(Task *task) {
    ucontext_t entry;
    task->begun = true;
    getcontext(&entry);
    entry.uc_stack.ss_sp = task->mapping + GUARD_SIZE;
    entry.uc_stack.ss_size = stack_of(task).size;
    entry.uc_link = NULL;
    makecontext(&entry, run_bodies, 0);
    setcontext(&entry);
}

static void switch_to(Task *task) {
    jmp_buf here;
    task->resumer = &here;
    void *volatile saved = fiber_leaving(stack_of(task));
    if (!_setjmp(here)) {
        if (task->begun)
            _longjmp(task->context, 1);
        begin(task);
    }
    fiber_arrived(saved);
    task->resumer = NULL;
}

static void resume(Task *task) {
    Task *outer = tasks.current;
    tasks.current = task;
    switch_to(task);
    tasks.current = outer;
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

static Task *task_new(void) {
    char *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    Task *task = (void *)(mapping + MAPPING_SIZE - (sizeof *task + 63) / 64 * 64);
    task->mapping = mapping;
    if (mprotect(mapping, GUARD_SIZE, PROT_NONE) < 0) {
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

typedef struct TaskWaiter {
    Task *task;
    struct TaskWaiter *next;
} TaskWaiter;

bool task_await(TaskSignal *signal, uint64_t timeout) {
    TaskWaiter waiter = {tasks.current, signal->first};
    signal->first = &waiter;
    bool woken = task_wait(timeout);
    TaskWaiter **link = &signal->first;
    while (*link && *link != &waiter)
        link = &(*link)->next;
    if (*link)
        *link = waiter.next;
    return woken;
}

void task_broadcast(TaskSignal *signal) {
    for (const TaskWaiter *waiter = signal->first; waiter; waiter = waiter->next)
        uv_timer_start(&waiter->task->timer, on_turn, 0, 0);
    signal->first = NULL;
}

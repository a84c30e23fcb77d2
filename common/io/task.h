/* Tasks: code that reads as blocking, on the one event loop. A task has its own stack and runs
 * until it waits; nothing else runs meanwhile, so shared state needs no locks between waits.
 * Stacks are reused. What stays idle for long should end its task and park: see socket_park. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

typedef struct Task Task;
typedef void TaskBody(void *data);

/* Time-outs are milliseconds, or one of these. */
#define WAIT_NEVER ((uint64_t)0)
#define WAIT_FOREVER UINT64_MAX

/* The loop that tasks and sockets run on. */
uv_loop_t *task_loop(void);
/* Runs @body at once, up to its first wait. Returns 0 or -ENOMEM. */
int task_start(TaskBody *body, void *data);
/* For commands: runs the loop until @body has returned. */
int task_run(TaskBody *body, void *data);

Task *task_current(void);
/* Until task_wake (true) or the time-out (false). */
bool task_wait(uint64_t timeout);
/* Runs a waiting @task at once, up to its next wait or its end. Ignores any other, and NULL. */
void task_wake(Task *task);
/* For several waits under one time-out. */
uint64_t task_deadline(uint64_t timeout);
uint64_t task_time_left(uint64_t deadline);
void task_sleep(uint64_t milliseconds);
/* Runs blocking work on libuv's thread pool, and waits for it. */
void task_offload(TaskBody *work, void *data);

/* Keeps other tasks out across waits; first come, first served. Zeroed is free. */
typedef struct {
    bool held;
    Task *first, *last;
} TaskLock;

/* `SCOPED(task_unlock) TaskLock *held = task_lock(&lock);` */
TaskLock *task_lock(TaskLock *lock);
/* Does nothing for a NULL *@held, and leaves it NULL. */
void task_unlock(TaskLock **held);

/* Lets tasks wait for shared state to change. Zeroed has no waiters. */
typedef struct {
    struct TaskWaiter *first;
} TaskSignal;

/* Until task_broadcast (true) or the time-out (false). Test the state again afterwards. */
bool task_await(TaskSignal *signal, uint64_t timeout);
/* The waiters go on from the loop, not inside this call. */
void task_broadcast(TaskSignal *signal);

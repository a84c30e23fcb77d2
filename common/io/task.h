/* common/io: tasks and sockets on the one libuv loop. It uses common/base and common/system.
 *
 * A task is a coroutine with a stack of its own, so its code reads as if it blocked. It runs until
 * it waits. Starting or waking a task only puts that task in the run queue, which the loop works
 * through in order. Shared state therefore needs no lock between two waits.
 *
 * This module owns the stacks and reuses them. Whatever stays idle for long should end its task
 * and have one started when there is work: see socket_park. */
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

/* Queues a new task. @data must stay valid until @body is done with it. Returns 0 or negative
 * errno, usually -ENOMEM. */
int task_start(TaskBody *body, void *data);
/* The same, but @body gets a copy of @size bytes of @data, which lasts as long as the task. */
int task_start_with_copy(TaskBody *body, const void *data, size_t size);
/* For commands: runs the loop until @body has returned. -EDEADLK if nothing is left to wake it. */
int task_run(TaskBody *body, void *data);

/* A place in the run queue for a task that gets its stack only when its turn comes. A burst of
 * short tasks then shares one stack. */
typedef struct TaskSlot {
    TaskBody *body; /* set to NULL when the task starts; setting it to NULL cancels the start */
    void *data;
    /* Private */
    Task *task;
    bool queued;
    struct TaskSlot *next;
} TaskSlot;

/* Queues @slot unless it is queued. It must stay valid until the queue has run, which is before
 * libuv's close callbacks. If there is no stack for it, `body` stays set. */
void task_schedule(TaskSlot *slot);

/* NULL outside a task. */
Task *task_current(void);
/* Waits for task_wake (true) or the time-out (false). */
bool task_wait(uint64_t timeout);
/* Queues @task if it is waiting. Takes NULL. */
void task_wake(Task *task);
/* Even with 0, it lets all tasks run that are queued, and those that they queue. */
void task_sleep(uint64_t milliseconds);
/* For several waits under one time-out. */
uint64_t task_deadline(uint64_t timeout);
uint64_t task_time_left(uint64_t deadline);
/* Runs blocking work on libuv's thread pool, and waits for it. */
void task_offload(TaskBody *work, void *data);

/* Locks, signals and groups of tasks. Each is ready for use when zeroed. */
#pragma once

#include "common/io/task.h"

typedef struct TaskWaiter TaskWaiter;

/* Lets tasks wait for shared state to change. */
typedef struct {
    TaskWaiter *first, *last;
} TaskSignal;

/* Waits for task_broadcast (true) or the time-out (false). Test the state again afterwards. */
bool task_await(TaskSignal *signal, uint64_t timeout);
void task_broadcast(TaskSignal *signal);

/* Keeps other tasks out across waits; first come, first served. */
typedef struct {
    bool held;
    TaskSignal waiters;
} TaskLock;

/* `SCOPED(task_unlock) TaskLock *held = task_lock(&lock);` */
TaskLock *task_lock(TaskLock *lock);
/* Does nothing for a NULL *@held, and leaves it NULL. */
void task_unlock(TaskLock **held);

/* Tasks that another one waits for, usually because they use its stack. */
typedef struct {
    size_t running;
    TaskSignal ended;
} TaskGroup;

/* As task_start. */
int task_group_start(TaskGroup *group, TaskBody *body, void *data);
/* Returns once none of them is queued or running. */
void task_group_wait(TaskGroup *group);

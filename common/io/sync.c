#include "common/io/sync.h"

/* On the stack of the task that waits. */
struct TaskWaiter {
    Task *task;
    bool chosen; /* taken off the list by whoever woke it */
    TaskWaiter *previous, *next;
};

static void remove_waiter(TaskSignal *signal, const TaskWaiter *waiter) {
    *(waiter->previous ? &waiter->previous->next : &signal->first) = waiter->next;
    *(waiter->next ? &waiter->next->previous : &signal->last) = waiter->previous;
}

static void wake_first(TaskSignal *signal) {
    TaskWaiter *waiter = signal->first;
    remove_waiter(signal, waiter);
    waiter->chosen = true;
    task_wake(waiter->task);
}

bool task_await(TaskSignal *signal, uint64_t timeout) {
    TaskWaiter waiter = {.task = task_current(), .previous = signal->last};
    *(signal->last ? &signal->last->next : &signal->first) = &waiter;
    signal->last = &waiter;
    uint64_t deadline = task_deadline(timeout);
    while (!waiter.chosen && task_wait(task_time_left(deadline)))
        continue;
    if (!waiter.chosen)
        remove_waiter(signal, &waiter);
    return waiter.chosen;
}

void task_broadcast(TaskSignal *signal) {
    while (signal->first)
        wake_first(signal);
}

TaskLock *task_lock(TaskLock *lock) {
    if (lock->held)
        task_await(&lock->waiters, WAIT_FOREVER);
    lock->held = true;
    return lock;
}

/* The lock passes straight to the next in line, so that no newcomer can take it in between. */
void task_unlock(TaskLock **held) {
    TaskLock *lock = *held;
    *held = NULL;
    if (!lock)
        return;
    lock->held = lock->waiters.first != NULL;
    if (lock->held)
        wake_first(&lock->waiters);
}

typedef struct {
    TaskGroup *group;
    TaskBody *body;
    void *data;
} Member;

static void run_member(void *data) {
    const Member *member = data;
    member->body(member->data);
    if (--member->group->running == 0)
        task_broadcast(&member->group->ended);
}

int task_group_start(TaskGroup *group, TaskBody *body, void *data) {
    int error = task_start_with_copy(run_member, &(Member){group, body, data}, sizeof(Member));
    group->running += !error;
    return error;
}

void task_group_wait(TaskGroup *group) {
    while (group->running)
        task_await(&group->ended, WAIT_FOREVER);
}

#include "gateway/mounts/changes.h"

#include "gateway/mounts/notifier.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BUDGET_MAX = 65536,
    BUDGET_SHARE = 4 /* of the user's watches, which editors need too */
};

static void stop_watching(Changes *changes) {
    if (changes->counts)
        close(changes->notifier);
    free(changes->counts);
    changes->counts = NULL;
}

void changes_deinit(Changes *changes) {
    stop_watching(changes);
    *changes = (Changes){0};
}

static void start_watching(Changes *changes) {
    long share = notifier_limit() / BUDGET_SHARE;
    changes->opened = true;
    changes->budget = (uint32_t)(share < BUDGET_MAX ? share : BUDGET_MAX);
    if (!changes->budget || (changes->notifier = notifier_open()) < 0)
        return;
    if (!(changes->counts = calloc(changes->budget, sizeof *changes->counts)))
        close(changes->notifier);
}

static void count_notice(int id, const char *name, void *data) {
    Changes *changes = data;
    changes->ended += !name;
    if (id == NOTICE_ALL) {
        changes->ended = changes->budget;
        for (uint32_t i = 0; i < changes->budget; i++)
            changes->counts[i]++;
    } else if ((uint32_t)id < changes->budget) {
        changes->counts[id]++;
    }
}

bool changes_catch_up(Changes *changes) {
    if (changes->counts)
        notifier_read(changes->notifier, count_notice, changes);
    /* The IDs of removed directories are not used again. */
    if (!changes->full || changes->ended < changes->budget / 2)
        return true;
    changes_deinit(changes);
    return false;
}

Stamp changes_stamp(Changes *changes, int directory) {
    if (!changes->opened)
        start_watching(changes);
    if (!changes->counts || changes->full)
        return (Stamp){0};
    int id = notifier_add_local(changes->notifier, directory);
    if (id == -ENOSPC) /* leave the remaining watches to the holds */
        stop_watching(changes);
    changes->full = id >= (int)changes->budget;
    return id > 0 && !changes->full ? (Stamp){(uint32_t)id, changes->counts[id]} : (Stamp){0};
}

bool changes_none_since(const Changes *changes, Stamp stamp) {
    return stamp.id && changes->counts && changes->counts[stamp.id] == stamp.count;
}

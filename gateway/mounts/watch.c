#include "gateway/mounts/watch.h"

#include "common/base/path.h"
#include "common/base/text.h"
#include "gateway/mounts/notifier.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREAD_STACK = 256 * 1024
};

typedef struct Item {
    const char *path, *name;
    int id;
    bool touched;
    struct Item *next;
} Item;

struct Watch {
    Watcher *watcher;
    Arena arena;
    Item *items;
    const char *tripwire;
    Watch *next;
};

struct Watcher {
    uv_mutex_t mutex; /* over the watches, and reading the notifier */
    uv_thread_t thread;
    uv_async_t wake;
    int notifier, stop[2];
    bool stopped;
    TaskBody *changed;
    void *data;
    Watch *watches;
};

static void pull_tripwire(Watch *watch) {
    if (watch->tripwire)
        unlink(watch->tripwire);
    watch->tripwire = NULL;
}

static void take_notice(int id, const char *name, void *data) {
    Watcher *watcher = data;
    Watch *watch;
    Item *item;
    LIST_EACH(watch, watcher->watches) {
        LIST_EACH(item, watch->items) {
            /* Without case, since the directory may fold it. */
            if (id != NOTICE_ALL &&
                (id != item->id || (name && !text_equals_folded(name, item->name))))
                continue;
            pull_tripwire(watch);
            item->touched = true;
            if (!watcher->stopped)
                uv_async_send(&watcher->wake);
        }
    }
}

static void listen_for_notices(void *data) {
    Watcher *watcher = data;
    struct pollfd waits[] = {{watcher->notifier, POLLIN, 0}, {watcher->stop[0], POLLIN, 0}};
    while (poll(waits, COUNT(waits), -1) < 0 || !waits[1].revents) {
        uv_mutex_lock(&watcher->mutex);
        notifier_read(watcher->notifier, take_notice, watcher);
        uv_mutex_unlock(&watcher->mutex);
    }
}

static void report(uv_async_t *wake) {
    Watcher *watcher = wake->data;
    watcher->changed(watcher->data);
}

static int start_thread(Watcher *watcher) {
    uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, THREAD_STACK};
    return uv_thread_create_ex(&watcher->thread, &options, listen_for_notices, watcher);
}

int watcher_open(TaskBody *changed, void *data, Watcher **out) {
    Watcher *watcher = malloc(sizeof *watcher);
    if (!watcher)
        return -ENOMEM;
    *watcher =
        (Watcher){.notifier = notifier_open(), .stop = {-1, -1}, .changed = changed, .data = data};
    int error = watcher->notifier < 0 ? watcher->notifier : uv_pipe(watcher->stop, 0, 0);
    if (!error)
        error = uv_mutex_init(&watcher->mutex);
    if (!error)
        error = start_thread(watcher);
    if (error) {
        close(watcher->notifier);
        close(watcher->stop[0]);
        close(watcher->stop[1]);
        free(watcher);
        return error;
    }
    /* The thread sends nothing until there is a watch. */
    uv_async_init(task_loop(), &watcher->wake, report);
    uv_unref((uv_handle_t *)&watcher->wake);
    watcher->wake.data = watcher;
    *out = watcher;
    return 0;
}

void watcher_stop(Watcher *watcher) {
    if (!watcher || watcher->stopped)
        return;
    close(watcher->stop[1]);
    uv_thread_join(&watcher->thread);
    close(watcher->stop[0]);
    watcher->stopped = true;
    /* A start that is still on its way must not go on unwatched. */
    Watch *watch;
    LIST_EACH(watch, watcher->watches)
        pull_tripwire(watch);
}

Watch *watch_new(Watcher *watcher) {
    Watch *watch = watcher->stopped ? NULL : malloc(sizeof *watch);
    if (!watch)
        return NULL;
    uv_mutex_lock(&watcher->mutex);
    *watch = (Watch){.watcher = watcher, .next = watcher->watches};
    watcher->watches = watch;
    uv_mutex_unlock(&watcher->mutex);
    return watch;
}

static bool has_id(const Item *items, int id) {
    while (items && items->id != id)
        items = items->next;
    return items != NULL;
}

void watch_free(Watch *watch) {
    if (!watch)
        return;
    Watcher *watcher = watch->watcher;
    uv_mutex_lock(&watcher->mutex);
    Watch **link = &watcher->watches;
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
    uv_mutex_unlock(&watcher->mutex);
    /* Only this thread changes the lists, so it reads them without the lock. */
    const Item *item;
    LIST_EACH(item, watch->items) {
        bool used = has_id(item->next, item->id);
        for (const Watch *other = watcher->watches; other && !used; other = other->next)
            used = has_id(other->items, item->id);
        if (!used)
            notifier_remove(watcher->notifier, item->id);
    }
    arena_deinit(&watch->arena);
    free(watch);
}

static int add_component(Watch *watch, const char *start, size_t length) {
    Item *item;
    LIST_EACH(item, watch->items)
        if (strncmp(item->path, start, length) == 0 && !item->path[length])
            return 0;
    const char *path = arena_slice(&watch->arena, start, length);
    const char *parent = path_parent(&watch->arena, path);
    item = arena_alloc(&watch->arena, sizeof *item);
    if (watch->arena.failed)
        return -ENOMEM;
    Watcher *watcher = watch->watcher;
    uv_mutex_lock(&watcher->mutex);
    /* Older notices from a directory that another watch shares are not for this one. */
    notifier_read(watcher->notifier, take_notice, watcher);
    int id = notifier_add(watcher->notifier, path, parent);
    *item = (Item){.path = path, .name = path_name(path), .id = id, .next = watch->items};
    if (id >= 0)
        watch->items = item;
    uv_mutex_unlock(&watcher->mutex);
    return id < 0 ? id : 0;
}

int watch_add(Watch *watch, const char *path, const char *root) {
    for (const char *end = path; *end;) {
        end += 1 + strcspn(end + 1, "/");
        size_t length = (size_t)(end - path);
        int error = add_component(watch, path, length);
        if (error == -ENOENT || error == -ENOTDIR)
            break;
        if (error && !((error == -EACCES || error == -EPERM) && length <= strlen(root)))
            return error;
    }
    return 0;
}

static const char *find_touched(const Watch *watch, const char *path, const char *top) {
    const Item *item;
    LIST_EACH(item, watch->items)
        if (item->touched &&
            (!path || (path_under(path, item->path) && !path_under(top, item->path))))
            return item->path;
    return NULL;
}

void watch_set_tripwire(Watch *watch, const char *file) {
    uv_mutex_lock(&watch->watcher->mutex);
    watch->tripwire = file;
    if (find_touched(watch, NULL, NULL))
        pull_tripwire(watch);
    uv_mutex_unlock(&watch->watcher->mutex);
}

const char *watch_touched(Watch *watch, const char *path, const char *top) {
    Watcher *watcher = watch->watcher;
    uv_mutex_lock(&watcher->mutex);
    notifier_read(watcher->notifier, take_notice, watcher);
    const char *touched = find_touched(watch, path, top);
    uv_mutex_unlock(&watcher->mutex);
    return touched;
}

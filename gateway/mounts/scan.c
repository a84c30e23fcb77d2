#include "gateway/mounts/scan.h"

#include "common/system/files.h"
#include "gateway/mounts/beneath.h"
#include "gateway/mounts/changes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

enum {
    TREES_MAX = 16,
    DEPTH_MAX = 128,
    UNWATCHED_MAX = 256, /* directories that are cheaper to stat than to watch */
    NOT_OPENED = -1,
    /* A change this soon after the last may get the same time: nanoseconds, for a file system that
     * counts clock ticks and for one that counts seconds. */
    FINE_MARGIN = 20 * 1000 * 1000,
    COARSE_MARGIN = 2000 * 1000 * 1000
};

/* A sensitive entry, or a directory that may hold one. */
typedef struct Node {
    struct Node **children;       /* sorted by name */
    uint64_t inode, listed_inode; /* as it was read, and as its parent names it */
    Stamp stamp;
    int64_t changed; /* when `children` was read; 0 if that is not to be relied on */
    uint32_t count;
    uint8_t protection, shape;
    bool descend, had_sensitive, watchable;
    char name[];
} Node;

struct Scanner {
    TaskLock lock;
    uint64_t fingerprint;
    Changes changes;
    Node *trees[TREES_MAX]; /* named by their whole path */
    size_t next_tree;
};

typedef struct {
    Arena *arena;
    const Sensitive *sensitive;
    Changes *changes;
    Node *tree;
    SensitivePath *found;
    size_t visited;
    int error;
    char path[PATH_MAX];
} Scan;

static Node *node_new(const char *name) {
    size_t size = strlen(name) + 1;
    Node *node = calloc(1, sizeof *node + size);
    if (node)
        memcpy(node->name, name, size);
    return node;
}

static void node_free(Node *node) {
    for (size_t i = 0; node && i < node->count; i++)
        node_free(node->children[i]);
    if (node)
        free(node->children);
    free(node);
}

static int compare_nodes(const void *left, const void *right) {
    return strcmp((*(Node *const *)left)->name, (*(Node *const *)right)->name);
}

static bool enter(Scan *scan, size_t length, const char *name) {
    size_t size = strlen(name) + 1;
    if (length + 1 + size > sizeof scan->path) {
        scan->error = -ENAMETOOLONG;
        return false;
    }
    scan->path[length] = '/';
    memcpy(scan->path + length + 1, name, size);
    return true;
}

static void consider(Scan *scan, Node *parent, size_t length, const struct dirent *entry,
                     Shape shape) {
    const char *name = entry->d_name;
    bool suspect = sensitive_may_match(scan->sensitive, name);
    if ((!suspect && shape != SHAPE_DIRECTORY) || !enter(scan, length, name))
        return;
    Protection protection =
        suspect ? sensitive_protection_found(scan->sensitive, scan->path, shape) : PROTECT_NONE;
    bool descend =
        shape == SHAPE_DIRECTORY && sensitive_search_below(scan->sensitive, scan->path, protection);
    if (!protection && !descend)
        return;
    if ((parent->count & (parent->count - 1)) == 0) {
        Node **grown = realloc(parent->children, (parent->count * 2 + 1) * sizeof *grown);
        if (!grown) {
            scan->error = -ENOMEM;
            return;
        }
        parent->children = grown;
    }
    Node *node = node_new(name);
    if (!node) {
        scan->error = -ENOMEM;
        return;
    }
    node->protection = (uint8_t)protection;
    node->shape = (uint8_t)shape;
    node->descend = descend;
    node->listed_inode = entry->d_ino;
    parent->children[parent->count++] = node;
}

/* Children that are still there keep what is known below them. */
static void replace_children(Node *node, Node *fresh) {
    if (fresh->count)
        qsort(fresh->children, fresh->count, sizeof *fresh->children, compare_nodes);
    for (size_t i = 0; i < node->count; i++) {
        Node *old = node->children[i];
        Node **same = fresh->count
                          ? bsearch(&old, fresh->children, fresh->count, sizeof old, compare_nodes)
                          : NULL;
        if (same && (*same)->shape == old->shape) {
            if (old->listed_inode != (*same)->listed_inode)
                old->stamp = (Stamp){0};
            old->listed_inode = (*same)->listed_inode;
            node_free(*same);
            *same = old;
        } else {
            node_free(old);
        }
    }
    free(node->children);
    node->children = fresh->children;
    node->count = fresh->count;
}

static int read_directory(Scan *scan, Node *node, int directory, size_t length) {
    int fd = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        int error = -errno;
        file_close(&fd);
        return error;
    }
    Node fresh = {0};
    const struct dirent *entry;
    while (errno = 0, !scan->error && (entry = readdir(listing)))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            consider(scan, &fresh, length, entry, beneath_entry_shape(listing, entry));
    int error = scan->error ? scan->error : -errno;
    closedir(listing);
    replace_children(node, &fresh);
    return error;
}

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool is_current(const Node *node, const struct stat *status) {
    return node->changed && node->inode == status->st_ino &&
           node->changed == nanoseconds(status->st_ctim);
}

/* Brings @node's children up to date, and opens it unless it has none and is unchanged. */
static int refresh(Scan *scan, Node *node, int parent, int *directory) {
    struct stat status;
    bool watch = scan->visited > UNWATCHED_MAX && !scan->changes->full;
    if (!node->count && node->changed && !(watch && node->watchable)) {
        if (fstatat(parent, node->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return -errno;
        if (is_current(node, &status))
            return 0;
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *directory = openat(parent, node->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (*directory < 0)
        return -errno;
    Stamp stamp = watch ? changes_stamp(scan->changes, *directory) : (Stamp){0};
    /* Through ".", which fails unless it can also be searched. */
    if (fstatat(*directory, ".", &status, 0) < 0)
        return -errno;
    int error = 0;
    if (!is_current(node, &status)) {
        error = read_directory(scan, node, *directory, strlen(scan->path));
        int64_t changed = nanoseconds(status.st_ctim);
        bool settled =
            nanoseconds(now) - changed > (status.st_ctim.tv_nsec ? FINE_MARGIN : COARSE_MARGIN);
        node->inode = status.st_ino;
        node->changed = settled && !error ? changed : 0;
    }
    /* The watch is of no use if another directory was in this one's place when it was set. */
    node->watchable = !watch || (stamp.id && status.st_ino == node->listed_inode);
    node->stamp = node->watchable && !error ? stamp : (Stamp){0};
    return error;
}

static void add_found(Scan *scan, Protection protection, Shape shape) {
    SensitivePath *path = arena_alloc(scan->arena, sizeof *path);
    if (!path)
        return;
    *path = (SensitivePath){arena_copy(scan->arena, scan->path), protection, shape,
                            .next = scan->found};
    scan->found = path;
}

/* Another user's private directory is a container's data, as a rule. But the agent could lock one
 * to keep the scan from what a container, as root, would still reach. */
static void visit_locked(Scan *scan, const Node *node, int parent) {
    struct stat status;
    if (node->had_sensitive || fstatat(parent, node->name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        status.st_uid == geteuid())
        add_found(scan, PROTECT_HIDDEN, SHAPE_UNREADABLE);
}

/* @parent is NOT_OPENED if it did not have to be looked at. */
static bool examine(Scan *scan, Node *node, int parent, int *directory) {
    size_t length = strlen(scan->path);
    SCOPED(file_close) int opened = parent == NOT_OPENED ? beneath_open_parent(scan->path) : -1;
    int error = parent == NOT_OPENED && opened < 0 ? opened : 0;
    parent = parent == NOT_OPENED ? opened : parent;
    node->stamp = (Stamp){0};
    if (!error)
        error = refresh(scan, node, parent, directory);
    scan->path[length] = '\0';
    if (error == -EACCES || error == -EPERM)
        visit_locked(scan, node, parent);
    else if (error && error != -ENOENT && error != -ENOTDIR && error != -ELOOP)
        scan->error = error;
    return !error;
}

static void visit(Scan *scan, Node *node, int parent, unsigned depth) {
    size_t length = strlen(scan->path);
    const SensitivePath *before = scan->found;
    SCOPED(file_close) int directory = NOT_OPENED;
    scan->visited++;
    if (depth > DEPTH_MAX)
        scan->error = -ENAMETOOLONG;
    else if (!changes_none_since(scan->changes, node->stamp) &&
             !examine(scan, node, parent, &directory))
        return;
    for (size_t i = 0; i < node->count && !scan->error; i++) {
        Node *child = node->children[i];
        if (!enter(scan, length, child->name))
            return;
        if (child->protection)
            add_found(scan, child->protection, child->shape);
        if (child->descend)
            visit(scan, child, directory, depth + 1);
    }
    node->had_sensitive = scan->found != before;
}

static void run_scan(void *data) {
    Scan *scan = data;
    visit(scan, scan->tree, AT_FDCWD, 0);
}

static void forget(Scanner *scanner) {
    for (size_t i = 0; i < TREES_MAX; i++) {
        node_free(scanner->trees[i]);
        scanner->trees[i] = NULL;
    }
}

static Node *tree_for(Scanner *scanner, const char *top) {
    for (size_t i = 0; i < TREES_MAX; i++)
        if (scanner->trees[i] && text_equals(scanner->trees[i]->name, top))
            return scanner->trees[i];
    Node **slot = &scanner->trees[scanner->next_tree++ % TREES_MAX];
    node_free(*slot);
    return *slot = node_new(top);
}

Scanner *scanner_new(void) {
    return calloc(1, sizeof(Scanner));
}

void scanner_free(Scanner *scanner) {
    if (!scanner)
        return;
    forget(scanner);
    changes_deinit(&scanner->changes);
    free(scanner);
}

int scanner_scan(Scanner *scanner, Arena *arena, const Sensitive *sensitive, const char *top,
                 SensitivePath **found) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&scanner->lock);
    if (!changes_catch_up(&scanner->changes) || scanner->fingerprint != sensitive->fingerprint)
        forget(scanner);
    scanner->fingerprint = sensitive->fingerprint;
    Scan scan = {arena, sensitive, &scanner->changes, tree_for(scanner, top), *found};
    if (!scan.tree || strlen(top) >= sizeof scan.path)
        return scan.tree ? -ENAMETOOLONG : -ENOMEM;
    memcpy(scan.path, top, strlen(top) + 1);
    task_offload(run_scan, &scan);
    *found = scan.found;
    return arena->failed ? -ENOMEM : scan.error;
}

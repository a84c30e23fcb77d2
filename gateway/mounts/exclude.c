#include "gateway/mounts/exclude.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/mounts/beneath.h"
#include "policy/mounts/git_files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    EXCLUDE_MAX = 1024 * 1024
};

/* A file of one line that names a directory, after @prefix. */
static const char *read_pointer(Arena *arena, const char *file, const char *prefix) {
    Bytes content;
    if (file_read(arena, AT_FDCWD, file, O_NOFOLLOW, PATH_MAX, &content) < 0)
        return NULL;
    const char *named = git_pointer_parse(arena, content.data, prefix);
    if (!named)
        return NULL;
    return path_clean(arena, path_join(arena, path_parent(arena, file), named));
}

/* The agent may have written the `.git` file, so a linked worktree counts only if its repository
 * names it in return. */
static const char *follow_worktree(Arena *arena, const char *dot_git) {
    const char *own = read_pointer(arena, dot_git, "gitdir: ");
    if (!own || !text_equals(read_pointer(arena, path_join(arena, own, "gitdir"), ""), dot_git))
        return NULL;
    const char *worktrees = path_parent(arena, own);
    return text_equals(path_name(worktrees), "worktrees") ? path_parent(arena, worktrees) : NULL;
}

const char *exclude_locate(Arena *arena, const char *root, const char **top) {
    for (*top = root; **top == '/' && (*top)[1]; *top = path_parent(arena, *top)) {
        const char *dot_git = path_join(arena, *top, ".git");
        if (beneath_shape(path_join(arena, dot_git, "HEAD")) == SHAPE_FILE)
            return dot_git;
        const char *common = follow_worktree(arena, dot_git);
        if (common)
            return common;
    }
    return NULL;
}

/* Gives the file, and the lines that stand for @path in it. */
static const char *locate_lines(Arena *arena, const char *root, const char *path, Bytes *lines) {
    const char *top = NULL, *repository = exclude_locate(arena, root, &top);
    const char *rest = repository ? path_under(path, top) : NULL;
    if (!rest || strpbrk(rest, "\r\n"))
        return NULL;
    Text text = {.arena = arena};
    text_add(&text, "\n# container-gateway: a placeholder\n/");
    for (; *rest; rest++) {
        if (strchr("*?[\\ ", *rest))
            text_add_char(&text, '\\');
        text_add_char(&text, *rest);
    }
    text_add_char(&text, '\n');
    *lines = text_bytes(&text);
    const char *file = path_join(arena, repository, "info/exclude");
    return arena->failed ? NULL : file;
}

void exclude_add(const char *root, const char *path) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes lines;
    const char *file = locate_lines(&arena, root, path, &lines);
    SCOPED(file_close) int fd = file ? beneath_open_file(file, O_WRONLY | O_APPEND) : -1;
    if (fd >= 0)
        file_write_all(fd, lines);
}

void exclude_remove(const char *root, const char *path) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes lines, content;
    const char *file = locate_lines(&arena, root, path, &lines);
    SCOPED(file_close) int fd = file ? beneath_open_file(file, O_WRONLY) : -1;
    if (fd < 0 || file_read(&arena, AT_FDCWD, file, O_NOFOLLOW, EXCLUDE_MAX, &content) < 0)
        return;
    const char *start = bytes_find(content, lines.data);
    if (!start)
        return;
    size_t kept = (size_t)(start - content.data);
    Bytes rest = {start + lines.length, content.length - kept - lines.length};
    /* Lines that the user has added since must not join the one before ours. */
    if (rest.length && *rest.data != '\n' && kept && start[-1] != '\n')
        kept++;
    if (lseek(fd, (off_t)kept, SEEK_SET) >= 0 && file_write_all(fd, rest) == 0)
        (void)!ftruncate(fd, (off_t)(kept + rest.length));
}

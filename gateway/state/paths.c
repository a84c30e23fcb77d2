#include "gateway/state/paths.h"

#include "backends/backends.h"
#include "common/base/path.h"
#include "common/system/directory.h"
#include "common/system/files.h"
#include "common/system/resolve.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#define PROGRAM "container-gateway"

/* The XDG specification says to ignore a relative value. */
static const char *directory_variable(Arena *arena, const char *name) {
    const char *value = getenv(name);
    return text_starts(value, "/") ? path_clean(arena, value) : NULL;
}

static const char *find_home(Arena *arena) {
    const char *home = directory_variable(arena, "HOME");
    if (home)
        return home;
    const struct passwd *user = getpwuid(geteuid());
    return user ? path_clean(arena, user->pw_dir) : NULL;
}

static const char *own_directory(Arena *arena, const char *variable, const char *home,
                                 const char *usual) {
    const char *base = directory_variable(arena, variable);
    return path_join(arena, base ? base : path_join(arena, home, usual), PROGRAM);
}

const char *paths_absolute(Arena *arena, const char *home, const char *path) {
    if (text_equals(path, "~") || text_starts(path, "~/"))
        return arena_format(arena, "%s%s", home, path + 1);
    if (*path == '/')
        return path;
    char here[PATH_MAX];
    /* The working directory was deleted: give a path that cannot exist. */
    if (!getcwd(here, sizeof here))
        return path_join(arena, "/dev/null", path);
    /* The working directory has no links, so `..` can be applied to it as text. The result then
     * does not lead through it. */
    const char *start = arena_copy(arena, here);
    for (; text_starts(path, "../") || text_equals(path, ".."); path += 2 + strspn(path + 2, "/"))
        start = path_parent(arena, start);
    return path_join(arena, start, path);
}

static const char *nearest_project(Arena *arena, const char *start) {
    for (const char *at = start; *at && !text_equals(at, "/"); at = path_parent(arena, at)) {
        struct stat status;
        if (lstat(path_join(arena, at, RUN_DIRECTORY), &status) == 0 && S_ISDIR(status.st_mode) &&
            status.st_uid == geteuid())
            return at;
    }
    return start;
}

static bool sockets_fit(const char *directory) {
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (strlen(directory) + 1 + strlen(backend_of(kind)->socket_name) > SOCKET_PATH_MAX)
            return false;
    return true;
}

/* The first choice whose path is short enough for the sockets, should they have to move there. */
static const char *find_runtime(Arena *arena, const Paths *paths) {
    const char *base = directory_variable(arena, "XDG_RUNTIME_DIR");
    struct stat status;
    /* After `su` the variable may still name another user's. */
    bool usable = base && stat(base, &status) == 0 && status.st_uid == geteuid();
    const char *choices[] = {
        usable ? arena_format(arena, "%s/" PROGRAM "/%s", base, paths->project.id) : NULL,
        path_join(arena, paths->state_directory, "run"),
    };
    for (size_t i = 0; i < COUNT(choices); i++)
        if (choices[i] && sockets_fit(path_join(arena, choices[i], RUN_DIRECTORY)))
            return choices[i];
    return arena_format(arena, "%s/" PROGRAM "-%u/%s", resolve_path(arena, "/tmp").path,
                        (unsigned)geteuid(), paths->project.id);
}

const char *paths_find(Arena *arena, const char *project, const char *run_directory, Paths *paths) {
    const char *home = find_home(arena);
    if (!home)
        return "cannot tell the home directory; set HOME";
    const char *asked = paths_absolute(arena, home, project ? project : "");
    if (!project)
        asked = nearest_project(arena, asked);
    char root[PATH_MAX];
    if (!realpath(arena_format(arena, "%s/.", asked), root))
        return arena_format(arena, "the project %s: %s", project ? project : "directory",
                            strerror(errno));
    *paths = (Paths){.project = project_describe(arena, arena_copy(arena, root)),
                     .asked_root = asked,
                     .home = home};
    paths->policy_file =
        path_join(arena, own_directory(arena, "XDG_CONFIG_HOME", home, ".config"), "policy.yaml");
    paths->state_directory = path_join(
        arena, own_directory(arena, "XDG_STATE_HOME", home, ".local/state"), paths->project.id);
    paths->runtime_directory = find_runtime(arena, paths);
    paths->run_directory = run_directory
                               ? path_clean(arena, paths_absolute(arena, home, run_directory))
                               : path_join(arena, root, RUN_DIRECTORY);
    if (!sockets_fit(paths->run_directory))
        paths->run_directory = path_join(arena, paths->runtime_directory, RUN_DIRECTORY);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        paths->sockets[kind] =
            path_join(arena, paths->run_directory, backend_of(kind)->socket_name);
    return arena->failed ? "out of memory" : NULL;
}

static const char *make_private(Arena *arena, const char *path) {
    const char *problem = NULL;
    SCOPED(file_close)
    int fd = directory_open(arena, path, &(Strings){0}, DIRECTORY_MAKE, &problem);
    struct stat link, status;
    if (fd < 0)
        return problem;
    /* In /tmp another user may have got there first, with a directory or with a link. */
    if (lstat(path, &link) < 0 || fstat(fd, &status) < 0 || link.st_uid != geteuid() ||
        status.st_uid != geteuid())
        return arena_format(arena, "%s belongs to another user", path);
    if (status.st_mode & 077 && chmod(path, 0700) < 0)
        return arena_format(arena, "cannot make %s private: %s", path, strerror(errno));
    return NULL;
}

const char *paths_make_private(Arena *arena, const Paths *paths) {
    const char *directories[] = {path_parent(arena, paths->state_directory), paths->state_directory,
                                 path_parent(arena, paths->runtime_directory),
                                 paths->runtime_directory};
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < COUNT(directories); i++)
        problem = make_private(arena, directories[i]);
    return problem;
}

const char *paths_program(Arena *arena) {
    char path[PATH_MAX];
    size_t length = sizeof path;
    return uv_exepath(path, &length) == 0 ? arena_copy(arena, path) : NULL;
}

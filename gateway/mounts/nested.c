#include "gateway/mounts/nested.h"

#include "backends/backends.h"
#include "common/base/path.h"
#include "common/system/files.h"
#include "common/system/resolve.h"
#include "policy/flaws.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Tools name these paths whether they exist or not. */
static bool is_usual_socket(Arena *arena, EngineKind kind, const char *path) {
    Strings patterns = strings_split(arena, backend_of(kind)->usual_sockets, ' ');
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(patterns.items[i], path, FNM_PATHNAME) == 0)
            return true;
    return false;
}

const char *nested_socket_for(const Context *context, const char *source) {
    const Gateway *gateway = context->gateway;
    Arena *arena = context->arena;
    const char *clean = path_clean(arena, source);
    const char *usual = text_starts(clean, "/var/run/") ? clean + strlen("/var") : clean;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (is_usual_socket(arena, kind, usual))
            return backend_of(kind)->socket_name;
    const char *resolved = resolve_links(arena, clean);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        const char *name = backend_of(kind)->socket_name;
        const char *own = path_join(arena, gateway->run_directory, name);
        const Engine *engine = &gateway->engines[kind];
        if (text_equals(resolved, resolve_links(arena, own)) ||
            (engine->ever_present && text_equals(resolved, resolve_links(arena, engine->path))))
            return name;
    }
    return NULL;
}

/* Open to any user in a container: on the host, the runtime directory keeps others out. */
static int listen_for(Mounts *mounts, EngineKind kind) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/%s",
                          mounts->nested_directory, backend_of(kind)->socket_name);
    if ((size_t)length >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    unlink(address.sun_path);
    SCOPED(file_close) int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ||
        bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        chmod(address.sun_path, 0666) < 0)
        return -errno;
    mounts->nested[kind] =
        listener_open(fd, mounts->gateway->serve_client, mounts->gateway->endpoints[kind]);
    fd = -1;
    return mounts->nested[kind] ? 0 : -ENOMEM;
}

int nested_open(Mounts *mounts) {
    if ((mkdir(mounts->nested_directory, 0755) < 0 && errno != EEXIST) ||
        chmod(mounts->nested_directory, 0755) < 0)
        return -errno;
    int error = 0;
    for (EngineKind kind = 0; kind < ENGINE_KINDS && !error; kind++)
        if (!mounts->nested[kind])
            error = listen_for(mounts, kind);
    return error;
}

bool nested_serve(Mounts *mounts, Judge *judge, const Plan *plan) {
    int error = plan_find(plan, ROLE_SOCKET) ? nested_open(mounts) : 0;
    return !error || judge_fail(judge, 503, "cannot listen in %s: %s", mounts->nested_directory,
                                strerror(-error));
}

void nested_close(Mounts *mounts) {
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        if (mounts->nested[kind])
            listener_close(mounts->nested[kind]);
        mounts->nested[kind] = NULL;
    }
}

Bytes nested_link_archive(Arena *arena, const Mount *socket) {
    return pins_link_archive(arena, socket->target + 1,
                             path_join(arena, NESTED_TARGET, socket->path));
}

bool nested_can_link(const Context *context, const Plan *plan, const Mount *socket) {
    if (text_starts(socket->target, "/dev/") || plan_above(plan, socket) ||
        !nested_link_archive(context->arena, socket).length)
        return false;
    /* The link to the socket is put into the container by a copy, which some engines cannot do
     * safely. */
    if (plan_find(plan, ROLE_BIND) && flaw_stands(&context->judge, FLAW_HOST_MOUNT_RACE))
        return false;
    const Mount *mount;
    LIST_EACH(mount, plan->first)
        if (mount->role == ROLE_TMPFS ||
            (mount->role == ROLE_VOLUME && path_under("/run", mount->target)))
            return false;
    return true;
}

#include "gateway/binds/nested.h"

#include "common/base/path.h"
#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char *const socket_names[ENGINE_KINDS] = {"docker.sock", "podman.sock"};

/* Tools name these whether they exist or not. */
static const struct {
    const char *pattern;
    EngineKind kind;
} usual_sockets[] = {
    {"/run/docker.sock", ENGINE_DOCKER},
    {"/run/docker.sock.raw", ENGINE_DOCKER},
    {"/run/user/*/docker.sock", ENGINE_DOCKER},
    {"/run/podman/podman.sock", ENGINE_PODMAN},
    {"/run/user/*/podman/podman.sock", ENGINE_PODMAN},
};

const char *nested_socket_for(const Exchange *exchange, const char *source) {
    const Gateway *gateway = exchange->gateway;
    Arena *arena = exchange->arena;
    const char *clean = path_clean(arena, source);
    const char *usual = text_starts(clean, "/var/run/") ? clean + strlen("/var") : clean;
    for (size_t i = 0; i < COUNT(usual_sockets); i++)
        if (fnmatch(usual_sockets[i].pattern, usual, FNM_PATHNAME) == 0)
            return socket_names[usual_sockets[i].kind];
    const char *resolved = denials_resolve(arena, clean);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        const char *own = path_join(arena, gateway->run_directory, socket_names[kind]);
        const Engine *engine = &gateway->engines[kind];
        if (text_equals(resolved, denials_resolve(arena, own)) ||
            (engine->ever_present && text_equals(resolved, denials_resolve(arena, engine->path))))
            return socket_names[kind];
    }
    return NULL;
}

/* Open to any user in a container: on the host, the runtime directory keeps others out. */
static int listen_for(Binds *binds, EngineKind kind) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path, sizeof address.sun_path, "%s/%s",
                          binds->nested_directory, socket_names[kind]);
    if ((size_t)length >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    unlink(address.sun_path);
    SCOPED(file_close) int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ||
        bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
        chmod(address.sun_path, 0666) < 0)
        return -errno;
    binds->nested[kind] = listener_open(fd, gateway_accept, &binds->gateway->doors[kind]);
    fd = -1;
    return binds->nested[kind] ? 0 : -ENOMEM;
}

int nested_open(Binds *binds) {
    if ((mkdir(binds->nested_directory, 0755) < 0 && errno != EEXIST) ||
        chmod(binds->nested_directory, 0755) < 0)
        return -errno;
    int error = 0;
    for (EngineKind kind = 0; kind < ENGINE_KINDS && !error; kind++)
        if (!binds->nested[kind])
            error = listen_for(binds, kind);
    return error;
}

bool nested_serve(Binds *binds, Judge *judge, const Plan *plan) {
    int error = plan_find(plan, ROLE_SOCKET) ? nested_open(binds) : 0;
    return !error || judge_fail(judge, 503, "cannot listen in %s: %s", binds->nested_directory,
                                strerror(-error));
}

void nested_close(Binds *binds) {
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        if (binds->nested[kind])
            listener_close(binds->nested[kind]);
        binds->nested[kind] = NULL;
    }
}

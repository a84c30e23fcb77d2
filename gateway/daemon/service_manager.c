#include "gateway/daemon/service_manager.h"

#include "backends/backends.h"
#include "common/base/path.h"
#include "common/system/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FIRST_PASSED_FD = 3
};

static const char *take_variable(Arena *arena, const char *name) {
    const char *value = getenv(name);
    value = value && *value ? arena_copy(arena, value) : NULL;
    unsetenv(name);
    return value;
}

/* A TCP or abstract socket has no file mode to keep other users out. */
static bool take_socket(Arena *arena, int fd, struct PassedSocket *socket) {
    struct sockaddr_un address = {0};
    int type = 0;
    socklen_t address_size = sizeof address, type_size = sizeof type;
    if (getsockname(fd, (struct sockaddr *)&address, &address_size) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) < 0 ||
        address.sun_family != AF_UNIX || !address.sun_path[0] || type != SOCK_STREAM)
        return false;
    const char *path =
        arena_slice(arena, address.sun_path, strnlen(address.sun_path, sizeof address.sun_path));
    *socket = (struct PassedSocket){fd, DEFAULT_ENGINE, path};
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (text_equals(path_name(path), backend_of(kind)->socket_name))
            socket->kind = kind;
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0;
}

const char *service_manager_take(Arena *arena, ServiceManager *manager) {
    *manager = (ServiceManager){.notify_socket = take_variable(arena, "NOTIFY_SOCKET")};
    int64_t pid = 0, count = 0;
    if (!text_to_integer(take_variable(arena, "LISTEN_PID"), &pid) ||
        !text_to_integer(take_variable(arena, "LISTEN_FDS"), &count) || pid != getpid())
        count = 0;
    unsetenv("LISTEN_FDNAMES");
    bool launchd = getenv("XPC_SERVICE_NAME") && getppid() == 1;
    /* Some desktop sessions leak NOTIFY_SOCKET to every shell. */
    bool leaked = text_to_integer(getenv("SYSTEMD_EXEC_PID"), &pid) && pid != getpid();
    manager->managed = count > 0 || (manager->notify_socket && !leaked) || launchd;
    if (count > PASSED_SOCKETS_MAX)
        return arena_format(arena, "the service manager passed more than %d sockets",
                            PASSED_SOCKETS_MAX);
    for (int i = 0; i < count; i++)
        if (!take_socket(arena, FIRST_PASSED_FD + i, &manager->sockets[manager->socket_count++]))
            return "the service manager must pass unix stream sockets with a path";
    return NULL;
}

void service_manager_notify(const ServiceManager *manager, const char *state) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = manager->notify_socket ? strlen(manager->notify_socket) : 0;
    if (!length || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, manager->notify_socket, length);
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    SCOPED(file_close) int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
    (void)sendto(fd, state, strlen(state), 0, (struct sockaddr *)&address,
                 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
}

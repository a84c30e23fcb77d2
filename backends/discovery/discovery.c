#include "backends/discovery/discovery.h"

#include "common/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MACHINES ".local/share/containers/podman/machine"

/* Under the home directory: Docker Desktop on macOS and on Linux, Colima, OrbStack, Rancher. */
static const char *const desktop_sockets[] = {
    ".docker/run/docker.sock",     ".docker/desktop/docker.sock",
    ".colima/default/docker.sock", ".config/colima/default/docker.sock",
    ".orbstack/run/docker.sock",   ".rd/docker.sock",
};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

Surroundings discovery_surroundings(Arena *arena, const char *home, DiscoveryReader *read) {
    Surroundings found = {.home = home,
                          .runtime_directory = variable("XDG_RUNTIME_DIR"),
                          .temporary_directory = variable("TMPDIR"),
                          .docker_host = variable("DOCKER_HOST"),
                          .docker_context = variable("DOCKER_CONTEXT"),
                          .docker_config = variable("DOCKER_CONFIG"),
                          .container_host = variable("CONTAINER_HOST"),
                          .root = geteuid() == 0,
                          .read = read};
#ifdef __APPLE__
    found.macos = true;
    char temporary[1024]; /* launchd and sandboxes unset or move TMPDIR */
    if (confstr(_CS_DARWIN_USER_TEMP_DIR, temporary, sizeof temporary))
        found.temporary_directory = arena_copy(arena, temporary);
#else
    if (!found.runtime_directory && !found.root)
        found.runtime_directory = arena_format(arena, "/run/user/%u", (unsigned)geteuid());
#endif
    return found;
}

static void add(Arena *arena, Strings *paths, const char *path) {
    if (text_starts(path, "/") && !strings_have(paths, path))
        strings_add(arena, paths, path);
}

static void add_under(Arena *arena, Strings *paths, const char *directory, const char *name) {
    if (directory)
        add(arena, paths, path_join(arena, directory, name));
}

static Strings entries_of(Arena *arena, const char *directory) {
    Strings entries = {0};
    struct dirent **names = NULL;
    int count = scandir(directory, &names, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (names[i]->d_name[0] != '.')
            strings_add(arena, &entries, arena_format(arena, "%s/%s", directory, names[i]->d_name));
        free(names[i]);
    }
    free((void *)names);
    return entries;
}

/* The endpoint of the docker CLI's current context, or NULL. */
static const char *context_host(Arena *arena, const Surroundings *around) {
    /* config.json can hold registry logins: nothing but the endpoint outlives this call. */
    SCOPED(arena_deinit) Arena scratch = {0};
    const char *folder = around->docker_config;
    if (!text_starts(folder, "/"))
        folder = path_join(&scratch, around->home, ".docker");
    const char *name = around->docker_context;
    if (!name)
        name = json_text(json_get(
            around->read(&scratch, path_join(&scratch, folder, "config.json")), "currentContext"));
    if (!name)
        return NULL;
    Strings contexts = entries_of(&scratch, path_join(&scratch, folder, "contexts/meta"));
    for (size_t i = 0; i < contexts.count; i++) {
        Json *meta = around->read(&scratch, path_join(&scratch, contexts.items[i], "meta.json"));
        if (text_equals(json_text(json_get(meta, "Name")), name))
            return arena_copy(arena,
                              json_text_or(JSON_AT(meta, "Endpoints", "docker", "Host"), ""));
    }
    return NULL;
}

static void add_docker(Arena *arena, const Surroundings *around, Strings *paths) {
    add(arena, paths, text_after(around->docker_host, "unix://"));
    add(arena, paths, text_after(context_host(arena, around), "unix://"));
    add(arena, paths, "/var/run/docker.sock");
    add_under(arena, paths, around->runtime_directory, "docker.sock");
    for (size_t i = 0; i < COUNT(desktop_sockets); i++)
        add_under(arena, paths, around->home, desktop_sockets[i]);
}

static void add_podman_machines(Arena *arena, const Surroundings *around, Strings *paths) {
    if (around->temporary_directory) {
        const char *folder = path_join(arena, around->temporary_directory, "podman");
        add_under(arena, paths, folder, "podman-machine-default-api.sock");
        Strings entries = entries_of(arena, folder);
        for (size_t i = 0; i < entries.count; i++)
            if (text_ends(entries.items[i], "-api.sock"))
                add(arena, paths, entries.items[i]);
    }
    /* Where Podman 4 has it. */
    add_under(arena, paths, around->home, MACHINES "/podman.sock");
    add_under(arena, paths, around->home, MACHINES "/qemu/podman.sock");
}

static void add_podman(Arena *arena, const Surroundings *around, Strings *paths) {
    add(arena, paths, text_after(around->container_host, "unix://"));
    if (around->macos) {
        add_podman_machines(arena, around, paths);
        return;
    }
    add_under(arena, paths, around->runtime_directory, "podman/podman.sock");
    if (around->root)
        add(arena, paths, "/run/podman/podman.sock");
}

Strings discovery_candidates(Arena *arena, const Surroundings *surroundings, EngineKind kind) {
    Strings paths = {0};
    (kind == ENGINE_DOCKER ? add_docker : add_podman)(arena, surroundings, &paths);
    return paths;
}

bool discovery_listening(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    int fd = length < sizeof address.sun_path ? socket(AF_UNIX, SOCK_STREAM, 0) : -1;
    if (fd < 0)
        return false;
    memcpy(address.sun_path, path, length + 1);
    bool listening = fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
                     (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ||
                      errno == EAGAIN || errno == EINPROGRESS);
    close(fd);
    return listening;
}

#include "backends/engine/discovery.h"

#include "common/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

Surroundings discovery_surroundings(Arena *arena, const char *home, DiscoveryReader *read) {
    Surroundings found = {.home = home,
                          .runtime_directory = variable("XDG_RUNTIME_DIR"),
                          .temporary_directory = variable("TMPDIR"),
                          .variable = variable,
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

void discovery_add(Arena *arena, Strings *paths, const char *path) {
    if (text_starts(path, "/") && !strings_have(paths, path))
        strings_add(arena, paths, path);
}

void discovery_add_under(Arena *arena, Strings *paths, const char *directory, const char *name) {
    if (directory)
        discovery_add(arena, paths, path_join(arena, directory, name));
}

Strings discovery_entries(Arena *arena, const char *directory) {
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

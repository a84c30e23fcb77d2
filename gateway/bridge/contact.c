#include "gateway/bridge/contact.h"

#include "common/base/path.h"
#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

enum {
    PORT_UNPRIVILEGED = 1024
};

uint16_t contact_parse_port(const char *text) {
    int64_t port = 0;
    bool valid = text_to_integer(text, &port) && port >= PORT_UNPRIVILEGED && port <= UINT16_MAX;
    return valid ? (uint16_t)port : 0;
}

const char *contact_entry(Arena *arena, uint16_t port) {
    return arena_format(arena, CONTACT_ADDRESS ":%u", port);
}

const char *contact_address(Arena *arena, EngineKind kind) {
    return arena_format(arena, "127.0.0.%d", (int)kind + 1);
}

bool contact_parse_secret(Contact *contact, const char *hex) {
    size_t size = sizeof contact->secret;
    return hex && strlen(hex) == 2 * size &&
           sodium_hex2bin(contact->secret, size, hex, 2 * size, NULL, NULL, NULL) == 0;
}

const char *contact_format_secret(Arena *arena, const Contact *contact) {
    char hex[2 * CONTACT_SECRET_SIZE + 1];
    sodium_bin2hex(hex, sizeof hex, contact->secret, sizeof contact->secret);
    return arena_copy(arena, hex);
}

int contact_read_secret(Contact *contact, const char *directory) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes hex;
    int error = file_read(&arena, AT_FDCWD, path_join(&arena, directory, CONTACT_SECRET_FILE),
                          O_NOFOLLOW, 2 * sizeof contact->secret, &hex);
    if (error)
        return error;
    return !hex.length ? -ENODATA : contact_parse_secret(contact, hex.data) ? 0 : -EINVAL;
}

/* A hook and the daemon may both get here, and the first one's secret stays. They take no lock,
 * since the agent can open the directory and could hold that lock. */
static int make_secret(Contact *contact, const char *directory) {
    if (sodium_init() < 0)
        return -EIO;
    randombytes_buf(contact->secret, sizeof contact->secret);
    SCOPED(arena_deinit) Arena arena = {0};
    const char *hex = contact_format_secret(&arena, contact);
    const char *path = path_join(&arena, directory, CONTACT_SECRET_FILE);
    const char *draft = arena_format(&arena, "%s.%ld", path, (long)getpid());
    int error = arena.failed ? -ENOMEM : file_replace(AT_FDCWD, draft, bytes_of(hex), 0600);
    if (!error && link(draft, path) < 0 && errno != EEXIST)
        error = -errno;
    unlink(draft);
    return error;
}

int contact_keep_secret(Contact *contact, const char *directory) {
    int error = contact_read_secret(contact, directory);
    if (error != -ENOENT && error != -ENODATA)
        return error;
    /* A power cut has left the file empty. */
    SCOPED(arena_deinit) Arena arena = {0};
    if (error == -ENODATA)
        unlink(path_join(&arena, directory, CONTACT_SECRET_FILE));
    error = make_secret(contact, directory);
    return error ? error : contact_read_secret(contact, directory);
}

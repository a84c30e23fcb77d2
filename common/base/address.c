#include "common/base/address.h"

#include <arpa/inet.h>
#include <string.h>

const char *address_canonical(Arena *arena, const char *text) {
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    struct in6_addr address;
    char canonical[INET6_ADDRSTRLEN];
    if (inet_pton(family, text, &address) != 1 ||
        !inet_ntop(family, &address, canonical, sizeof canonical))
        return NULL;
    return arena_copy(arena, canonical);
}

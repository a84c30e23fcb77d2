/* What the two ends of a project's bridge agree on beforehand. */
#pragma once

#include "policy/engine.h"

#include <stdint.h>

#define CONTACT_ADDRESS "127.0.0.1"

#define CONTACT_SECRET_VARIABLE "CONTAINER_GATEWAY_SECRET"

/* In the private runtime directory. */
#define CONTACT_SECRET_FILE "bridge-secret"
#define CONTACT_PORTS_FILE "bridge-ports"

/* Only there does the sandbox keep clients from unix sockets. */
#ifdef __linux__
#define CONTACT_NEEDED true
#else
#define CONTACT_NEEDED false
#endif

enum {
    CONTACT_SECRET_SIZE = 32
};

typedef struct {
    uint16_t port;
    unsigned char secret[CONTACT_SECRET_SIZE];
} Contact;

/* 0 unless @text is a port that the sandbox can listen on. */
uint16_t contact_parse_port(const char *text);
/* "ADDRESS:PORT", as the sandbox's list of allowed hosts has it. */
const char *contact_entry(Arena *arena, uint16_t port);

/* Where the bridge serves clients of @kind inside the sandbox. It uses the gateway's own port
 * number there, which no container can publish. */
const char *contact_address(Arena *arena, EngineKind kind);

/* These return 0 or negative errno. The first makes the secret if there is none. */
int contact_keep_secret(Contact *contact, const char *directory);
int contact_read_secret(Contact *contact, const char *directory);
bool contact_parse_secret(Contact *contact, const char *hex);
const char *contact_format_secret(Arena *arena, const Contact *contact);

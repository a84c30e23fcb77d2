/* What the two ends of a project's bridge agree on beforehand. */
#pragma once

#include "gateway/sandbox/settings_files.h"
#include "policy/judge.h"

#define CONTACT_ADDRESS "127.0.0.1"

#define CONTACT_PORT_VARIABLE "CONTAINER_GATEWAY_PORT"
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

/* The project's port: the one in the settings' `env`, else one that follows from its root.
 * 0, with the cause in *@problem, for a bad value. */
uint16_t contact_port(Arena *arena, const Settings *settings, const char **problem);
/* 0 unless @text is a port that the sandbox can listen on. */
uint16_t contact_parse_port(const char *text);
/* Its entry in `sandbox.network.allowedDomains`, and whether the settings hold that. */
const char *contact_entry(Arena *arena, uint16_t port);
bool contact_allowed(Arena *arena, const Settings *settings, uint16_t port);

/* Where the bridge serves clients of @kind inside the sandbox. It uses the gateway's own port
 * number there, which no container can publish. */
const char *contact_address(EngineKind kind);

/* These return 0 or negative errno. The first makes the secret if there is none. */
int contact_keep_secret(Contact *contact, const char *directory);
int contact_read_secret(Contact *contact, const char *directory);
bool contact_parse_secret(Contact *contact, const char *hex);
const char *contact_format_secret(Arena *arena, const Contact *contact);

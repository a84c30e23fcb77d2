/* What the files of this folder share. */
#pragma once

#include "backends/pins/pins.h"

bool docker_add_pins(Pinning *pinning, Request *request, const Pin *pins);
bool podman_add_pins(Pinning *pinning, Request *request, const Pin *pins);

/* The answer to a request that must succeed, or NULL with "cannot @purpose" in the judge. */
Json *pinning_ask(Pinning *pinning, const char *purpose, const char *method, const char *path,
                  const Json *body);
/* Labels that keep an object out of clients' sight. */
Json *pinning_labels(const Pinning *pinning);
/* The array of that name in a Docker-style create's HostConfig. */
Json *host_config_list(Arena *arena, Request *request, const char *key);

/* backends/pins: what the backends share for pins. A pin is a mount that the engine resolves
 * beneath a root, so that no swapped link leads it elsewhere. It uses backends/engine. A Pinning
 * owns its helper container until pins_finish.
 *
 * Calls run in a task, and one that fails has set the verdict. */
#pragma once

#include "backends/engine/context.h"
#include "policy/routes/request.h"

/* One mount for the engine to make. */
typedef struct Pin {
    const char *root;     /* a host path that the agent cannot swap */
    const char *sub_path; /* beneath it; "" for the root itself */
    const char *target;
    bool read_only;
    bool lone_file; /* `root` is no directory, so nothing can be copied into it */
    char relabel;
    struct Pin *next;
} Pin;

typedef struct Pinning {
    Context *context;
    const char *hold_directory;  /* where pins_root_link's links are while the engine mounts */
    const char *empty_directory; /* private */
    const char *helper;          /* a container that pins_finish removes */
} Pinning;

/* The name of the link in the hold directory by which the engine reaches @root, or NULL if it
 * needs none. Podman copies to a stopped container straight through a bind's source, ignoring
 * sub-paths and guards: so that source exists only while the gateway lets it mount. */
const char *pins_root_link(Arena *arena, const Engine *engine, const char *root);

/* Adds @pins to a container create. Call pins_finish after forwarding it, whatever this returns. */
bool pins_add(Pinning *pinning, Request *request, const Pin *pins);
void pins_finish(Pinning *pinning);
/* Adds an existing volume to a container create. */
void pins_add_volume(Arena *arena, Request *request, const char *name, const char *target,
                     bool read_only);
/* Removes the project's helper containers, and its pin volumes that no container uses. */
void pins_tidy(Engine *engine, const Project *project);

/* Sets *@link to the first of @paths that is a symbolic link in @image, and *@leads_to to where
 * it leads; or *@link to NULL. @variant, if any, is a container's ImageManifestDescriptor. */
bool pins_probe_image(Pinning *pinning, const char *image, const Json *variant,
                      const Strings *paths, const char **link, const char **leads_to);
/* The same for a container's own file system, without its mounts. It costs a commit. */
bool pins_probe_container(Pinning *pinning, const char *id, const Strings *paths, const char **link,
                          const char **leads_to);

/* Bytes that an engine reads as nothing, however often they come before an archive. */
Bytes pins_padding(Arena *arena);
/* An archive that holds one symbolic link; empty if a name is too long for it. */
Bytes pins_link_archive(Arena *arena, const char *path, const char *leads_to);

/* For the backends */

/* The answer to a request that must succeed; else NULL, and the verdict "cannot @purpose". */
Json *pins_request(Context *context, const char *purpose, const char *method, const char *path,
                   const Json *body);
/* Labels that keep an object out of clients' sight. */
Json *pinning_labels(const Pinning *pinning);
/* The project's containers or volumes that have those labels; NULL if the engine does not say. */
Json *pins_list_internal(Engine *engine, Arena *arena, ObjectKind kind, const Project *project);
/* The array of that name in the HostConfig of a Docker-style create. */
Json *host_config_list(Arena *arena, Request *request, const char *key);

/* policy/images: image references, and the formats around images (the ledger, logins, archive
 * manifests, progress messages). It uses policy/. Results live in the caller's arena.
 *
 * This header says what the policy lets a project do with an image's name. */
#pragma once

#include "common/base/json.h"
#include "policy/images/reference.h"

#define PODMAN_LOCAL "localhost" /* where Podman files the short names that it is given */

bool names_pull_is_open(const Policy *policy);
bool names_may_pull(Judge *judge, const ImageName *name);
bool names_may_push(Judge *judge, const ImageName *name);
/* For a search or login: whether anything at @registry may be pulled or pushed. */
bool names_may_contact(Judge *judge, const char *registry);
/* Skipping TLS is for registries on the loopback, as Docker has it. */
bool names_may_skip_tls(Judge *judge, const char *registry);
/* The registry in a login's address: "https://index.docker.io/v1/" gives "docker.io". */
const char *names_login_registry(Arena *arena, const char *address);

/* Whether the project may change @name whoever made it: by `images.writable`, or because Compose
 * built the image with these @labels for this project. */
bool names_is_writable(const Judge *judge, const ImageName *name, const Json *labels);
/* Refuses a name that the user would take for a Docker Official Image. */
bool names_may_take(Judge *judge, const ImageName *name);
/* Always false: the refusal to @verb a tag that is not the project's. */
bool names_refuse_foreign(Judge *judge, const char *verb, const char *tag);

/* Podman: "app:1" for "localhost/app:1", which it stands for before any other image. Else NULL. */
const char *names_local_shorthand(Arena *arena, const ImageName *name);
/* Which of an image's full @tags the engine took @text for, or NULL if it went by ID or digest. */
const char *names_matching_tag(const Judge *judge, const Strings *tags, const char *text);
/* `repo` and `tag` of a query as one reference. @tag may be NULL, empty or a digest. */
const char *names_join(Arena *arena, const char *repository, const char *tag);

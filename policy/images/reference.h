/* Image references: `[REGISTRY/]PATH[:TAG][@DIGEST]`, read as both engines read them. */
#pragma once

#include "policy/judge.h"

#define DOCKER_HUB "docker.io"

typedef struct {
    const char *registry; /* DOCKER_HUB if the text names none */
    const char *path;     /* with `library/` where Docker Hub implies it */
    const char *tag;      /* may be NULL */
    const char *digest;   /* "sha256:..."; may be NULL */
    bool qualified;       /* the text names its registry */
} ImageName;

/* False for anything else, which includes a Podman transport and an ID of 64 digits. */
bool reference_parse(Arena *arena, const char *text, ImageName *name);
/* The same, with a refusal that names the cause. */
bool reference_judge(Judge *judge, const char *text, ImageName *name);
/* For where an image is only looked up: a reference, or an ID. */
bool reference_judge_lookup(Judge *judge, const char *text);

/* Whether an engine may take @text for an ID or its prefix: hex digits, perhaps after `sha256:`. */
bool reference_may_be_id(const char *text);
/* Whether Podman reads @text as `TRANSPORT:LOCATION`, which reaches the host's files. */
bool reference_has_transport(const char *text);
/* Whether the engines take what comes before the first slash for a registry. */
bool reference_starts_with_registry(const char *text);
/* `HOST[:PORT]`. */
bool reference_is_registry(const char *text);

/* "docker.io/library/alpine" */
const char *reference_repository(Arena *arena, const ImageName *name);
/* The repository with its tag and digest; `:latest` if it has neither. */
const char *reference_full(Arena *arena, const ImageName *name);
/* A full reference or repository as Docker shows it: "alpine:3". */
const char *reference_familiar(const char *full);
/* Whether a glob of the policy matches, in full or in Docker's short spelling ("alpine"), with
 * the tag or without it. */
bool reference_matches(Arena *arena, const ImageName *name, const Strings *patterns);

/* What every rule is given, and where it leaves its verdict. */
#pragma once

#include "policy/policy.h"
#include "policy/rule.h"

typedef enum {
    ENGINE_DOCKER,
    ENGINE_PODMAN,
    ENGINE_KINDS
} EngineKind;

/* Versions as numbers that compare: 1.45 is VERSION(1, 45, 0). */
#define VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

typedef struct {
    EngineKind kind;
    int version, api_version; /* the product's, and its newest Docker-style API */
    char version_text[40], api_version_text[16];
    bool rootless;
    bool cannot_kill_paused;
    bool containerd_store; /* Docker: an image is an index, with a variant for each platform */
} EngineTraits;

typedef struct {
    int status; /* 0 until the request is refused or fails; the first cause stays */
    Rule rule;  /* set with status 403 */
    const char *detail;
    /* Set if the detail is in the engine's own words, as for a missing object: Podman's `cause`. */
    const char *cause;
    Strings warnings; /* rewrites that change what was asked: shown to the client and audited */
    Strings dropped;  /* unknown empty fields: logged at debug */
} Verdict;

typedef struct {
    Arena *arena;
    const Policy *policy;
    const Project *project;
    const EngineTraits *engine;
    Verdict verdict;
} Judge;

/* These two return false, so that a rule can end with `return judge_refuse(...)`.
 * The detail names the value and what to do instead; client text in it is made printable. */
bool judge_refuse(Judge *judge, Rule rule, const char *format, ...) FORMAT(3, 4);
/* Not a rule's refusal: 400, 404, 409, 413, 502 and so on. */
bool judge_fail(Judge *judge, int status, const char *format, ...) FORMAT(3, 4);
void judge_warn(Judge *judge, const char *format, ...) FORMAT(2, 3);
/* The line that the client prints for a refusal or failure. */
const char *judge_message(const Judge *judge);

/* The newest version of the Docker-style or the libpod API, as a path spells it. */
const char *engine_version_for(const EngineTraits *engine, Arena *arena, bool libpod);
/* "1.45", or "5.8.2" @with_patch. */
const char *version_spell(Arena *arena, int version, bool with_patch);
/* "26.1.5+dfsg1" as VERSION(26, 1, 5); 0 if it does not start with a number. */
int version_parse(const char *text);

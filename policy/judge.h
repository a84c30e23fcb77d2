/* policy/: decides what a request may do, without I/O. It uses common/base only. Facts about the
 * engine and the host come in as arguments, and results live in the caller's arena.
 *
 * Every rule is given a Judge, and leaves its verdict there. */
#pragma once

#include "policy/engine.h"
#include "policy/policy.h"
#include "policy/rule.h"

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

/* These return false, so that a rule can end with `return judge_refuse(...)`.
 * The detail names the value and what to do instead; client text in it is made printable. */
bool judge_refuse(Judge *judge, Rule rule, const char *format, ...) FORMAT(3, 4);
/* Not a rule's refusal: 400, 404, 409, 413, 502 and so on. */
bool judge_fail(Judge *judge, int status, const char *format, ...) FORMAT(3, 4);
/* 503. The two above also give this once the arena has failed, since their cause may rest on
 * something that is missing. */
bool judge_out_of_memory(Judge *judge);
void judge_warn(Judge *judge, const char *format, ...) FORMAT(2, 3);
/* The line that the client prints for a refusal or failure. */
const char *judge_message(const Judge *judge);

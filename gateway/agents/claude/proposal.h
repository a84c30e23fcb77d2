/* The Claude Code settings that a project needs, and how they join what the user has. No I/O. */
#pragma once

#include "gateway/agents/base/agent.h"

/* Adds to @content what it lacks, and changes nothing that it has. Returns NULL, or the problem
 * if something in it has the wrong type: then @content must not be used. */
const char *proposal_merge(Arena *arena, const Needs *needs, Json *content, Merge *merge);

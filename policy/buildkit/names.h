/* The names of builds and sessions, which clients choose and which BuildKit treats as secrets.
 *
 * On its way to the engine a build's name gets the project's ID as a suffix. So no name, guessed
 * or overheard, reaches another project's build or the user's, and a project finds its own history
 * after a restart with nothing stored. */
#pragma once

#include "policy/judge.h"

#define SESSION_HEADER "X-Docker-Expose-Session-Uuid"

enum {
    BUILD_NAME_MAX = 64
};

/* The engine's name for a build, or NULL with a refusal. It may be given its own result. */
char *names_build_for_engine(Judge *judge, const char *name);
/* The client's name for a build that the engine names; NULL if it is not the project's. */
char *names_build_for_client(Arena *arena, const Project *project, const char *name);

/* Judges the headers of POST /session, and gives the session's ID. */
const char *names_open_session(Judge *judge, Pairs *headers);
/* The ID that the engine looks up for a reference to a session, which may be `PREFIX:ID`. */
const char *names_session_id(const char *reference);

/* Platforms, as in `--platform linux/arm64/v8`. */
#pragma once

#include "common/base/json.h"

/* An engine runs on the gateway's machine, or in a virtual one of the same kind. */
#if defined(__aarch64__)
#define NATIVE_ARCHITECTURE "arm64"
#elif defined(__powerpc64__)
#define NATIVE_ARCHITECTURE "ppc64le"
#elif defined(__s390x__)
#define NATIVE_ARCHITECTURE "s390x"
#elif defined(__riscv)
#define NATIVE_ARCHITECTURE "riscv64"
#else
#define NATIVE_ARCHITECTURE "amd64"
#endif

/* @text, in any of the engines' spellings, as an OCI platform object. NULL if it is none. */
Json *platform_parse(Arena *arena, const char *text);
/* "OS/ARCHITECTURE[/VARIANT]" */
const char *platform_spell(Arena *arena, const Json *platform);

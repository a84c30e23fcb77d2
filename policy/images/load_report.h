/* What an engine answers to a load. */
#pragma once

#include "common/base/lists.h"

/* @report as it would read had the archive kept the @names (each with its image's ID) that the
 * gateway took out of it. */
Bytes load_report_for_docker(Arena *arena, Bytes report, const Pairs *names);
Bytes load_report_for_podman(Arena *arena, Bytes report, const Pairs *names);

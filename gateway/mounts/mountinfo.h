/* What other processes have mounted, where /proc tells: on Linux, with the engine on this machine.
 */
#pragma once

#include "policy/mounts/plan.h"

/* The mount points of a container's process. False if @pid is not the container of @plan here. */
bool mountinfo_of_container(Arena *arena, int64_t pid, const Plan *plan, Strings *points);
/* In a task: the mount points of all running bubblewrap sandboxes. False if some could not be read.
 * It looks at every process, on the thread pool. */
bool mountinfo_of_sandboxes(Arena *arena, Strings *points);

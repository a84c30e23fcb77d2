/* gateway/archives: archives on their way into an engine, and what makes Docker's copies safe to
 * run. It uses gateway/mounts and gateway/ownership.
 *
 *   tar_helper          runs the confined program that rewrites an archive
 *   upload, spool       pass an archive through it, as a stream or by way of a file
 *   freeze, pauses      pause containers while Docker mounts for a copy
 *   admission, health   keep other requests from undoing or seeing such a pause
 *
 * It owns the helper processes and the records of paused containers. An Upload, a Spool, a Freeze
 * and an Admission belong to the request that made them. */
#pragma once

#include "gateway/core/gateway.h"

int archives_open(Gateway *gateway);
/* In a task: unpauses what is still paused. */
void archives_close(Gateway *gateway);

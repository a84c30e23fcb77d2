/* policy/fields: judges and rewrites JSON bodies, by tables of their fields. It uses policy/routes
 * and policy/images, and changes the request's body in place.
 *
 * What it cannot decide without the engine or the host, it lists in the caller's Findings. */
#pragma once

#include "policy/fields/findings.h"
#include "policy/fields/rules.h"

/* Judges request->body by its route and dialect, and leaves it in canonical spelling with the
 * owner's labels, the limits and the safe rewrites. The default network becomes a reference to
 * project->network, which the gateway makes on demand. */
bool body_judge(Judge *judge, Request *request, Findings *findings);
/* Second step of a container create, given the image's inspect reply (on Podman, libpod's):
 * what the image carries (environment, labels, annotations, ports to publish).
 * Sets findings->anonymous_volumes if it declares any. */
bool body_judge_image(Judge *judge, Request *request, const Json *image, Findings *findings);
/* For a container that joins a pod, given the pod's inspect reply: what follows from the pod's
 * binds. If the pod has no network to share, it may append a reference to project->network. */
bool body_judge_pod(Judge *judge, Request *request, const Json *pod, Findings *findings);

/* The shared image store, the ledger of the project's tags, and builds outside BuildKit. */
#pragma once

#include "gateway/relay/exchange.h"

int images_open(Gateway *gateway);
/* In a task: writes the ledger if an earlier write failed. */
void images_close(Gateway *gateway);
/* Serves every ACTION_IMAGE route. */
Handler images_serve;

/* These run in a task, need no exchange, and leave a refusal in @judge. */

/* Whether the project may create or move @tag (as a client spells it). */
bool images_may_tag(Gateway *gateway, Engine *engine, Judge *judge, const char *tag);
/* After a write: enters in the ledger what @tag now points at. */
void images_record_tag(Gateway *gateway, Engine *engine, const char *tag);
/* Enters a new image ("sha256:...") in the ledger and gives it @tags (there may be none), checking
 * each as it is set. Safer than the two above around a long build. */
bool images_adopt(Gateway *gateway, Engine *engine, Judge *judge, const char *id,
                  const Strings *tags);
bool images_may_push(Judge *judge, const char *reference);
bool images_may_pull(Judge *judge, const char *reference);
/* After a container was removed: it may have been the last to use an image that a build replaced.
 */
void images_containers_removed(Gateway *gateway, Engine *engine);
/* The inspect reply of the variant of @text for @platform, or NULL in *@inspect if there is none.
 */
bool images_find_variant(Exchange *exchange, const char *text, const Json *platform,
                         Json **inspect);

/* Answers that several handlers give. */
#pragma once

#include "gateway/exchange/exchange.h"

/* Answers with @reply, adding the verdict's warnings where its JSON has a place for them. */
bool answer_with_warnings(Exchange *exchange, Reply *reply);
/* Answers a failed create or rename: with a 409 if an outside object holds @name. */
bool answer_name_failure(Exchange *exchange, const char *name, const Reply *reply);

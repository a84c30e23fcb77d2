/* A client's archive on its way to the engine: see gateway/archives. */
#pragma once

#include "gateway/archives/spool.h"
#include "gateway/exchange/exchange.h"

/* The request's body. */
ArchiveSource upload_source(Exchange *exchange);
/* Forwards the request with its archive of files, as a stream, and reads the whole reply. */
bool upload_forward(Exchange *exchange, const char *mode, Reply *reply);
/* Ends the archive in @spool, forwards the request with it, and reads the reply's head. */
bool upload_forward_spool(Exchange *exchange, Spool *spool, Reply *reply);

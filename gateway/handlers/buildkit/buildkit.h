/* Docker's BuildKit endpoints: POST /grpc and POST /session. */
#pragma once

#include "gateway/exchange/exchange.h"

Handler handle_grpc, handle_session;

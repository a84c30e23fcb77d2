/* How each lane of a link starts: both ends prove that they hold the secret, without showing it.
 * These run in a task. */
#pragma once

#include "common/io/socket.h"
#include "gateway/bridge/contact.h"

enum {
    HANDSHAKE_TIMEOUT = 5000,
    HANDSHAKE_NONCE_SIZE = 16
};

typedef enum {
    LANE_TO_GATEWAY,
    LANE_TO_SANDBOX,
    LANES
} Lane;

typedef struct {
    unsigned char version, lane;
    unsigned char link[HANDSHAKE_NONCE_SIZE]; /* random, and the same on both lanes */
} Greeting;

/* For a new link; false without randomness. */
bool handshake_prepare(Greeting greetings[LANES]);
/* The sandbox's end. On false, the peer has had nothing but the greeting. */
bool handshake_greet(Socket *socket, const Contact *contact, const Greeting *greeting);
/* The gateway's end. It says nothing to a peer whose greeting is not made with the secret. */
bool handshake_answer(Socket *socket, const Contact *contact, Greeting *greeting);

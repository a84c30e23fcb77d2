#include "gateway/bridge/handshake.h"

#include <sodium.h>
#include <string.h>

enum {
    PROTOCOL_VERSION = 1
};

/* Each proof covers its step and the port, so none can stand in for another. */
typedef enum {
    STEP_GREETING = 1,
    STEP_CHALLENGE,
    STEP_RESPONSE
} Step;

typedef struct {
    unsigned char step, port[2];
    Greeting greeting;
    unsigned char challenge[HANDSHAKE_NONCE_SIZE];
} Transcript;

typedef struct {
    Socket *socket;
    const Contact *contact;
    uint64_t deadline;
    Transcript transcript;
} Handshake;

static Handshake handshake_begin(Socket *socket, const Contact *contact) {
    return (Handshake){.socket = socket,
                       .contact = contact,
                       .deadline = task_deadline(HANDSHAKE_TIMEOUT),
                       .transcript.port = {(unsigned char)(contact->port >> 8),
                                           (unsigned char)(contact->port & 0xff)}};
}

/* A message is a @field of the transcript, then the proof of the transcript so far. */
static bool send_step(Handshake *handshake, Step step, const void *field, size_t size) {
    unsigned char proof[crypto_auth_hmacsha256_BYTES];
    handshake->transcript.step = (unsigned char)step;
    crypto_auth_hmacsha256(proof, (const unsigned char *)&handshake->transcript, sizeof(Transcript),
                           handshake->contact->secret);
    Bytes parts[] = {{field, size}, {(const char *)proof, sizeof proof}};
    return socket_write(handshake->socket, parts, COUNT(parts), HANDSHAKE_TIMEOUT) >= 0;
}

static bool receive_step(Handshake *handshake, Step step, void *field, size_t size) {
    while (socket_input(handshake->socket).length < size + crypto_auth_hmacsha256_BYTES)
        if (socket_fill(handshake->socket, task_time_left(handshake->deadline)) <= 0)
            return false;
    const unsigned char *message = (const unsigned char *)socket_input(handshake->socket).data;
    memcpy(field, message, size);
    handshake->transcript.step = (unsigned char)step;
    int forged =
        crypto_auth_hmacsha256_verify(message + size, (const unsigned char *)&handshake->transcript,
                                      sizeof(Transcript), handshake->contact->secret);
    socket_consume(handshake->socket, size + crypto_auth_hmacsha256_BYTES);
    return !forged;
}

bool handshake_prepare(Greeting greetings[LANES]) {
    if (sodium_init() < 0)
        return false;
    Greeting greeting = {.version = PROTOCOL_VERSION};
    randombytes_buf(greeting.link, sizeof greeting.link);
    for (; greeting.lane < LANES; greeting.lane++)
        greetings[greeting.lane] = greeting;
    return true;
}

bool handshake_greet(Socket *socket, const Contact *contact, const Greeting *greeting) {
    Handshake handshake = handshake_begin(socket, contact);
    Transcript *transcript = &handshake.transcript;
    transcript->greeting = *greeting;
    return send_step(&handshake, STEP_GREETING, greeting, sizeof *greeting) &&
           receive_step(&handshake, STEP_CHALLENGE, transcript->challenge,
                        sizeof transcript->challenge) &&
           send_step(&handshake, STEP_RESPONSE, transcript, 0);
}

bool handshake_answer(Socket *socket, const Contact *contact, Greeting *greeting) {
    Handshake handshake = handshake_begin(socket, contact);
    Transcript *transcript = &handshake.transcript;
    if (!receive_step(&handshake, STEP_GREETING, &transcript->greeting, sizeof *greeting) ||
        sodium_init() < 0)
        return false;
    *greeting = transcript->greeting;
    randombytes_buf(transcript->challenge, sizeof transcript->challenge);
    return greeting->version == PROTOCOL_VERSION && greeting->lane < LANES &&
           send_step(&handshake, STEP_CHALLENGE, transcript->challenge,
                     sizeof transcript->challenge) &&
           receive_step(&handshake, STEP_RESPONSE, transcript, 0);
}

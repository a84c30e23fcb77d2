/* The frames of a link, without I/O. docs/setup/claude-code.md has the protocol. */
#pragma once

#include "common/base/text.h"

enum {
    FRAME_HEADER_SIZE = 12,
    FRAME_PAYLOAD_MAX = 60 * 1024,
    FRAME_WINDOW = 256 * 1024, /* what a stream may send ahead of its reader */
    FRAME_PORTS_MAX = 512
};

typedef enum {
    FRAME_OPEN_API = 1, /* value: an EngineKind */
    FRAME_OPEN_PORT,    /* value: a published port */
    FRAME_DATA,
    FRAME_END,     /* the sender has no more data: a half-close */
    FRAME_CLOSE,   /* and it takes no more either */
    FRAME_CREDIT,  /* value: bytes that the stream's reader has taken */
    FRAME_PORTS,   /* value: a serial number; payload: the ports */
    FRAME_MIRRORED /* value: the serial number of the ports that now listen */
} FrameType;

typedef struct {
    FrameType type;
    uint32_t stream, value;
    Bytes payload;
} Frame;

typedef struct {
    uint16_t items[FRAME_PORTS_MAX];
    size_t count;
} Ports;

/* The size of the frame that @input starts with, 0 while it is incomplete, or -1 if it is broken.
 * The payload points into @input. */
int frame_decode(Bytes input, Frame *frame);
void frame_encode_header(const Frame *frame, char header[FRAME_HEADER_SIZE]);

bool ports_have(const Ports *ports, uint32_t port);
bool ports_decode(Bytes payload, Ports *ports);
Bytes ports_encode(const Ports *ports, char storage[2 * FRAME_PORTS_MAX]);

/* gRPC's framing, and protobuf-c on an arena. */
#pragma once

#include "policy/judge.h"

#include <protobuf-c/protobuf-c.h>

enum {
    FRAME_PREFIX = 5, /* a flag for compression, and the message's length */
    MESSAGE_MAX = 16 * 1024 * 1024,
    DECODED_MAX = 64 * 1024 * 1024 /* a message of empty parts decodes to 50 times its length */
};

/* The length of the message that @prefix announces. Refuses a compressed or oversize one. */
bool frame_length(Judge *judge, const char prefix[FRAME_PREFIX], size_t *length);
/* @message with its prefix. */
Bytes frame_encode(Arena *arena, const ProtobufCMessage *message);

/* NULL if @bytes is not such a message, or takes more than DECODED_MAX. */
void *message_decode_reply(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes);
/* The same for what a client wrote, with a refusal. It also refuses what Go would read
 * differently: a field given twice, and NUL in a string. */
void *message_decode(Judge *judge, Arena *arena, const ProtobufCMessageDescriptor *type,
                     Bytes bytes);
/* At every depth: drops unknown fields that are empty and refuses the others, unless
 * `allow.fields` has them as TYPE.NUMBER. */
bool message_judge_unknown(Judge *judge, ProtobufCMessage *message);

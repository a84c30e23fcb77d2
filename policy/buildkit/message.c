#include "policy/buildkit/message.h"

#include <string.h>

bool frame_length(Judge *judge, const char prefix[FRAME_PREFIX], size_t *length) {
    *length = 0;
    for (int i = 1; i < FRAME_PREFIX; i++)
        *length = *length << 8 | (unsigned char)prefix[i];
    if (prefix[0])
        return judge_refuse(judge, RULE_MALFORMED, "a gRPC message is compressed; send it plain");
    if (*length > MESSAGE_MAX)
        return judge_fail(judge, 413, "a gRPC message of %zu bytes is over the limit of %d",
                          *length, MESSAGE_MAX);
    return true;
}

Bytes frame_encode(Arena *arena, const ProtobufCMessage *message) {
    size_t length = protobuf_c_message_get_packed_size(message);
    uint8_t *frame = arena_alloc(arena, FRAME_PREFIX + length);
    if (!frame)
        return bytes_of("");
    for (int i = 1; i < FRAME_PREFIX; i++)
        frame[i] = (uint8_t)(length >> 8 * (FRAME_PREFIX - 1 - i));
    protobuf_c_message_pack(message, frame + FRAME_PREFIX);
    return (Bytes){(const char *)frame, FRAME_PREFIX + length};
}

typedef struct {
    Arena *arena;
    size_t left;
} DecodeBudget;

static void *allocate(void *data, size_t size) {
    DecodeBudget *budget = data;
    size_t cost = size + sizeof(max_align_t);
    if (cost > budget->left)
        return NULL;
    budget->left -= cost;
    return arena_alloc(budget->arena, size);
}

static void leave(void *data, void *memory) {
    (void)data;
    (void)memory;
}

void *message_decode_reply(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes) {
    DecodeBudget budget = {arena, DECODED_MAX};
    ProtobufCAllocator allocator = {allocate, leave, &budget};
    return protobuf_c_message_unpack(type, &allocator, bytes.length, (const uint8_t *)bytes.data);
}

void *message_decode(Judge *judge, Arena *arena, const ProtobufCMessageDescriptor *type,
                     Bytes bytes) {
    ProtobufCMessage *message = message_decode_reply(arena, type, bytes);
    judge->arena->failed |= arena->failed;
    if (!message)
        judge_refuse(judge, RULE_MALFORMED,
                     "BuildKit's %s message is not valid protobuf, or has too many parts",
                     type->short_name);
    else if (protobuf_c_message_get_packed_size(message) != bytes.length)
        judge_refuse(judge, RULE_AMBIGUOUS_FIELD,
                     "BuildKit's %s message repeats a field or has NUL in a string",
                     type->short_name);
    else
        return message;
    return NULL;
}

static bool is_empty(const ProtobufCMessageUnknownField *field) {
    /* A string's data starts with its length, so zero bytes mean "empty" in every wire type. */
    for (size_t i = 0; i < field->len; i++)
        if (field->data[i])
            return false;
    return true;
}

static bool judge_own_unknown(Judge *judge, ProtobufCMessage *message) {
    unsigned kept = 0;
    for (unsigned i = 0; i < message->n_unknown_fields; i++) {
        const ProtobufCMessageUnknownField *field = &message->unknown_fields[i];
        if (is_empty(field))
            continue;
        SCOPED(arena_deinit) Arena scratch = {0};
        const char *name =
            arena_format(&scratch, "%s.%u", message->descriptor->short_name, field->tag);
        if (!strings_have(&judge->policy->allow.fields, name))
            return judge_refuse(judge, RULE_UNKNOWN_FIELD,
                                "the BuildKit field %s is not known to this release; if it is "
                                "harmless, the user can add it to allow.fields",
                                name);
        message->unknown_fields[kept++] = *field;
    }
    message->n_unknown_fields = kept;
    return true;
}

/* No type in wire.proto holds itself, which bounds the depth. */
bool message_judge_unknown(Judge *judge, ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        ProtobufCMessage **parts = (void *)((char *)message + field->offset);
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            memcpy(&count, (char *)message + field->quantifier_offset, sizeof count);
            memcpy(&parts, (char *)message + field->offset, sizeof parts);
        }
        for (size_t j = 0; j < count; j++)
            if (parts[j] && !message_judge_unknown(judge, parts[j]))
                return false;
    }
    return judge_own_unknown(judge, message);
}

#include "gateway/bridge/frame.h"

static uint32_t get_number(const char *data, size_t size) {
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (unsigned char)data[i];
    return number;
}

static void put_number(char *data, size_t size, size_t number) {
    for (; size; number >>= 8)
        data[--size] = (char)(number & 0xff);
}

int frame_decode(Bytes input, Frame *frame) {
    if (input.length < FRAME_HEADER_SIZE)
        return 0;
    uint32_t type = get_number(input.data, 1), length = get_number(input.data + 1, 3);
    uint32_t limit = type == FRAME_DATA || type == FRAME_PORTS ? FRAME_PAYLOAD_MAX : 0;
    if (type < FRAME_OPEN_API || type > FRAME_MIRRORED || length > limit)
        return -1;
    if (input.length - FRAME_HEADER_SIZE < length)
        return 0;
    *frame = (Frame){.type = (FrameType)type,
                     .stream = get_number(input.data + 4, 4),
                     .value = get_number(input.data + 8, 4),
                     .payload = {input.data + FRAME_HEADER_SIZE, length}};
    return FRAME_HEADER_SIZE + (int)length;
}

void frame_encode_header(const Frame *frame, char header[FRAME_HEADER_SIZE]) {
    put_number(header, 1, frame->type);
    put_number(header + 1, 3, frame->payload.length);
    put_number(header + 4, 4, frame->stream);
    put_number(header + 8, 4, frame->value);
}

bool ports_have(const Ports *ports, uint32_t port) {
    for (size_t i = 0; i < ports->count; i++)
        if (ports->items[i] == port)
            return true;
    return false;
}

bool ports_decode(Bytes payload, Ports *ports) {
    if (payload.length % 2 || payload.length / 2 > FRAME_PORTS_MAX)
        return false;
    ports->count = payload.length / 2;
    for (size_t i = 0; i < ports->count; i++)
        ports->items[i] = (uint16_t)get_number(payload.data + 2 * i, 2);
    return !ports_have(ports, 0);
}

Bytes ports_encode(const Ports *ports, char storage[2 * FRAME_PORTS_MAX]) {
    for (size_t i = 0; i < ports->count; i++)
        put_number(storage + 2 * i, 2, ports->items[i]);
    return (Bytes){storage, 2 * ports->count};
}

/* The two fixed archives that the gateway sends by itself. Nothing here reads one. */
#include "backends/pins/pins.h"

#include <stdio.h>
#include <string.h>

enum {
    BLOCK = 512,
    NAME_SIZE = 100,
    COMMENT_SIZE = 63 * BLOCK
};

typedef struct {
    char name[NAME_SIZE], mode[8], uid[8], gid[8], size[12], time[12], checksum[8], type,
        link[NAME_SIZE], magic[6], version[2];
} TarHeader;

/* @block is zeroed, and the names fit. */
static void write_header(char *block, char type, const char *name, const char *link,
                         unsigned size) {
    TarHeader *header = (TarHeader *)block;
    snprintf(header->name, sizeof header->name, "%s", name);
    snprintf(header->link, sizeof header->link, "%s", link);
    snprintf(header->mode, sizeof header->mode, "%07o", 0777);
    snprintf(header->size, sizeof header->size, "%011o", size);
    snprintf(header->magic, sizeof header->magic, "ustar");
    memset(header->version, '0', sizeof header->version);
    memset(header->checksum, ' ', sizeof header->checksum);
    header->type = type;
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK; i++)
        sum += (unsigned char)block[i];
    snprintf(header->checksum, sizeof header->checksum, "%06o", sum & 0777777);
}

Bytes pins_padding(Arena *arena) {
    char *padding = arena_alloc(arena, BLOCK + COMMENT_SIZE);
    if (!padding)
        return (Bytes){0};
    /* A PAX global header with one long comment. */
    write_header(padding, 'g', "pax_global_header", "", COMMENT_SIZE);
    int key = snprintf(padding + BLOCK, COMMENT_SIZE, "%d comment=", COMMENT_SIZE);
    memset(padding + BLOCK + key, '-', (size_t)(COMMENT_SIZE - key - 1));
    padding[BLOCK + COMMENT_SIZE - 1] = '\n';
    return (Bytes){padding, BLOCK + COMMENT_SIZE};
}

Bytes pins_link_archive(Arena *arena, const char *path, const char *leads_to) {
    char *archive = arena_alloc(arena, 3 * BLOCK);
    if (!archive || strlen(path) >= NAME_SIZE || strlen(leads_to) >= NAME_SIZE)
        return (Bytes){0};
    write_header(archive, '2', path, leads_to, 0);
    return (Bytes){archive, 3 * BLOCK};
}

"""The struct types that a 64-bit little-endian Go program describes for reflection.

Podman ships no description of its API, but these are what it decodes requests into.
"""

import re
import struct
from array import array
from dataclasses import dataclass

ARRAY, MAP, POINTER, SLICE, STRUCT = 17, 21, 22, 23, 25
HEADER_WORDS = 6  # of every type; what is particular to its kind follows
SECTION_RELA, FLAG_ALLOCATED = 4, 2


@dataclass
class Field:
    name: str
    tags: dict
    embedded: bool
    type: int  # an address


class Program:
    def __init__(self, path):
        image = path.read_bytes()
        (table,) = struct.unpack_from("<Q", image, 0x28)
        (count,) = struct.unpack_from("<H", image, 0x3C)
        sections = [struct.unpack_from("<4xIQQQQ", image, table + 64 * i) for i in range(count)]
        loaded = [section for section in sections if section[1] & FLAG_ALLOCATED]
        end = max(address + size for _, _, address, _, size in loaded)
        self._memory = bytearray(end + -end % 8)
        for _, _, address, offset, size in loaded:
            content = image[offset : offset + size]
            self._memory[address : address + len(content)] = content
        self._words = array("Q", self._memory)
        for kind, _, _, offset, size in loaded:
            if kind == SECTION_RELA:
                for place, _, value in struct.iter_unpack("<QQQ", image[offset : offset + size]):
                    self._words[place // 8] = value

    def _kind(self, address):
        return self._memory[address + 23] & 31

    def _text(self, address):
        """A length of 7 bits a byte and that much text; also gives the address after them."""
        length = shift = 0
        while shift == 0 or self._memory[address - 1] & 0x80:
            length |= (self._memory[address] & 0x7F) << shift
            address, shift = address + 1, shift + 7
        return self._memory[address : address + length].decode(), address + length

    def _field(self, name_address, type_address):
        flags = self._memory[name_address]
        name, rest = self._text(name_address + 1)
        tags = re.findall(r'(\w+):"([^",]*)', self._text(rest)[0]) if flags & 2 else []
        return Field(name, dict(tags), bool(flags & 8), type_address)

    def fields(self, address):
        """Those of the struct that this type is, points at or holds; else none."""
        while self._kind(address) in (ARRAY, MAP, POINTER, SLICE):
            address = self._words[address // 8 + HEADER_WORDS + (self._kind(address) == MAP)]
        if self._kind(address) != STRUCT:
            return []
        at = address // 8 + HEADER_WORDS + 1
        start, count = self._words[at : at + 2]
        places = range(start // 8, start // 8 + 3 * count, 3)
        return [self._field(self._words[i], self._words[i + 1]) for i in places]

    def structs(self):
        """The fields of each. A struct's own list of them lies right behind its description."""
        words = self._words
        return [
            self.fields(address)
            for i, word in enumerate(words)
            if word - 8 * i in (24, 40)
            and words[i + 1] == words[i + 2] > 0
            and self._kind(address := 8 * (i - HEADER_WORDS - 1)) == STRUCT
        ]

    def json_fields(self, fields):
        """By the lower-case keys that encoding/json would accept."""
        found = {}
        for field in fields:
            key = field.tags.get("json")
            if field.embedded and not key:
                found = self.json_fields(self.fields(field.type)) | found
            elif key != "-" and field.name[0].isupper():
                found[(key or field.name).lower()] = field
        return found

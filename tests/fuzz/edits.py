"""Reads a fuzzer's input as edits to something valid, so that it gets past the first check.

An empty input edits nothing.
"""

import copy
import json
import math

_MOST_EDITS = 4
_ODD_NUMBERS = [0, 1, -1, 2, 3, 255, 512, 1024, 100_000, 2**31, 2**63, 2**64, 10**400, -(10**400)]
_ODD_FLOATS = [0.5, -0.0, 1.0, 90.0, 999.9, -999.9, 1e39, 1e308, 5e-324, math.nan, math.inf, -math.inf]
_ODD_TEXTS = ["", "0", "1.5", "nan", "\0", "\r\n", "\ud800", "é", "١٢", "..", "x" * 70, "x" * 300]
_ODD_VALUES = [None, True, False, [], {}, [[]], [None], {"": 0}, *_ODD_NUMBERS, *_ODD_FLOATS, *_ODD_TEXTS]


class Edits:
    def __init__(self, data):
        self._rest = data

    def take(self, size):
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def below(self, limit):
        return int.from_bytes(self.take(((limit - 1).bit_length() + 7) // 8), "little") % limit

    def choose(self, options):
        return options[self.below(len(options))]

    def rounds(self):
        return range(self.below(_MOST_EDITS + 1))

    def chunk(self):
        return self.take(self.below(64))

    def bytes(self, data):
        for _ in self.rounds():
            at, new = self.below(len(data) + 1), self.chunk()
            overwrite, insert, delete, cut = len(new), 0, self.below(256), len(data)
            data = data[:at] + new + data[at + self.choose([overwrite, insert, delete, cut]) :]
        return data

    def text(self, text):
        return self.bytes(text.encode(errors="surrogatepass")).decode(errors="surrogateescape")

    def json(self, value):
        for _ in self.rounds():
            value = self._somewhere_in(value)
        return value

    def json_text(self, value):
        """Edited first as a tree, and then as text."""
        return self.bytes(json.dumps(self.json(value)).encode())

    def _somewhere_in(self, value):
        keys = (
            list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
        )
        action = self.below(16)
        if not keys or action == 15:
            return self._instead_of(value)
        value, key = copy.copy(value), self.choose(keys)
        if action == 14:
            del value[key]
        elif action == 13 and isinstance(value, dict):
            value[self.text(key)] = value[key]
        elif action == 13:
            value.append(value[key])
        elif action == 12 and isinstance(value, list):
            value = [self._instead_of(value[key])] * len(value)
        else:
            value[key] = self._somewhere_in(value[key])
        return value

    def _instead_of(self, value):
        action = self.below(4)
        if action == 1 and isinstance(value, str):
            return self.text(value)
        if action == 1 and isinstance(value, int | float):
            return self.below(65536) - 256
        return [value] if action == 2 and self.below(4) == 0 else self.choose(_ODD_VALUES)

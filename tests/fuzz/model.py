"""The model file: its container, and the weights and details under its checksum."""

import json
import math

import numpy as np
import safetensors.numpy

from hushmove.client.public_model import PublicModel
from hushmove_server.model import Model, _checksum
from hushmove_server.served import ServedModel
from tests.fuzz import samples

ENTRIES = samples.MODEL._entries()
_DETAILS = json.loads(ENTRIES["details"].tobytes())
_TYPES = [np.float64, np.float16, np.int64, np.uint64, np.int8, np.bool_, np.complex64]
_SAFETENSORS_TYPES = ["F32", "BF16", "F8_E4M3", "F8_E5M2", "F4", "I32", "U8", "BOOL", "C64"]
_VALUES = [0, 1e-9, 1, 7.9, 15.9999, -16, 100, 500, 1023.9, 1e30, math.inf, math.nan]


def sealed(entries):
    entries = {name: np.array(values, order="C") for name, values in entries.items()}
    return safetensors.numpy.save(entries | {"checksum": np.frombuffer(_checksum(entries), np.uint8)})


_FILE = sealed(ENTRIES)
_HEADER_END = 8 + int.from_bytes(_FILE[:8], "little")


def file(edits):
    assert _use(edits.bytes(_FILE)).digest == samples.MODEL.digest, "An altered model was loaded."


def header(edits):
    """The container's index, with its length put right."""
    index = json.loads(_FILE[8:_HEADER_END])
    if edits.below(2):
        index[edits.choose(sorted(index))]["dtype"] = edits.choose(_SAFETENSORS_TYPES)
    text = edits.json_text(index)
    model = _use(len(text).to_bytes(8, "little") + text + _FILE[_HEADER_END:])
    assert model.digest == samples.MODEL.digest, "An altered model was loaded."


def details(edits):
    _use(sealed(ENTRIES | {"details": np.frombuffer(edits.json_text(_DETAILS), np.uint8)}))


def weights(edits):
    entries = dict(ENTRIES)
    for _ in edits.rounds():
        name = edits.choose(sorted(entries))
        if edits.below(16) == 15:
            entries[edits.chunk().decode(errors="replace")] = entries.pop(name)
        else:
            with np.errstate(all="ignore"):
                entries[name] = _altered(entries[name], edits)
    _use(sealed(entries))


def _altered(values, edits):
    values, action = np.real(values), edits.below(4)
    if action == 0:
        return values.astype(edits.choose(_TYPES))
    if action == 1:
        return np.resize(values, [edits.below(13) for _ in range(edits.below(4))])
    spoilt = values.astype(np.float32).ravel()
    start = edits.below(spoilt.size + 1)
    spoilt[start : start + 1 if action == 2 else None] = edits.choose(_VALUES)
    return spoilt.reshape(values.shape)


def _use(content):
    """A model that loads can be served, and a device can use its bundle."""
    model = Model.from_bytes(content)
    public = PublicModel.from_bytes(ServedModel(model, samples.SECRET).bundle)
    samples.use_on_device(public, np.zeros(model.plan.places))
    return model


TARGETS = [file, header, details, weights]

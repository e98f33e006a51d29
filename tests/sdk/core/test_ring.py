import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hushmove.core import tables
from hushmove.core.ring import as_signed, byte_count, draw, encode, low, pack, unpack


@given(st.lists(st.integers(-(2**63), 2**63 - 1), max_size=20), st.integers(1, 64))
def test_packing_is_little_endian_in_whole_bytes(numbers, bits):
    width = byte_count((), bits)
    values = np.array(numbers, np.int64)
    data = pack(values, bits)
    assert data == b"".join((number % 256**width).to_bytes(width, "little") for number in numbers)
    assert np.array_equal(low(unpack(data, values.shape, bits), bits), low(values, bits))


@given(st.integers(1, 64))
def test_a_mask_covers_every_bit_that_is_sent(bits):
    sent = np.frombuffer(pack(draw(bytes(32), "label", (4000,), bits), bits), np.uint8)
    assert np.abs(np.unpackbits(sent).reshape(4000, -1).mean(0) - 0.5).max() < 0.05


def test_negative_numbers_survive():
    assert as_signed(low(encode([-1.5, 1.5], 4), 16), 16).tolist() == [-24, 24]


def test_tables_match_their_functions():
    index = np.arange(1 << 16)
    assert np.abs(tables.sines() - np.sin(2 * np.pi * index / 2**16) * 2**tables.SINE_SCALE).max() < 0.55
    x = as_signed(index, 16) / 2**tables.EXP_INPUT_SCALE
    least, most = tables.EXP_RANGE
    expected = np.where((least <= x) & (x < most), np.exp(x), 0) * 2**tables.EXP_SCALE
    assert np.all(np.abs(tables.exponentials() - expected) < 0.7 + 1e-7 * expected)

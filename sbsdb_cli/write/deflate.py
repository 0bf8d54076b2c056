"""A mask as a zlib stream of PNG rows. Its runs are all that there is to code, so nothing is searched for."""

from functools import cache

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.compiled.lanes import LANES, bits, leading, load, lowest_bit
from sbsdb_cli.core.frames import FOREGROUND, Array

# From RFC 1950 and 1951.
ZLIB_HEADER, ADLER_MODULUS = b"\x78\x01", 65521
END, FIRST_LENGTH, SYMBOLS, SHORTEST, LONGEST = 256, 257, 286, 3, 258
LENGTH_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
MANY_ZEROS, FEWEST_ZEROS = 18, 11
# Our one Huffman code: the bits for each symbol, and for each of those numbers in the header.
SYMBOL_BITS = {0: 4, FOREGROUND: 4} | {END + step: 6 + (step > 18) for step in range(29)} | {SYMBOLS - 1: 1}
HEADER_BITS = {6: 2, 7: 2, 1: 3, 4: 3, MANY_ZEROS: 2}
# The rows of a table of codes, after one for each length of a repeat.
BLACK, WHITE, CLOSING, OPENING = range(LONGEST + 1, LONGEST + 5)
WORD, USED, WRITTEN, SUM, SUM_OF_SUMS, STATE = range(6)

Code = tuple[int, int]  # its bits, the first lowest, and their number


def _canonical(sizes: dict[int, int]) -> dict[int, Code]:
    codes, code, last = {}, 0, 0
    for size, symbol in sorted((size, symbol) for symbol, size in sizes.items()):
        code, last = code << size - last, size
        codes[symbol], code = (int(f"{code:0{size}b}"[::-1], 2), size), code + 1
    return codes


@cache
def _codes() -> Array:
    symbols, header = _canonical(SYMBOL_BITS), _canonical(HEADER_BITS)
    repeats = [(0, 0)] * SHORTEST
    for step in range(SYMBOLS - FIRST_LENGTH - 1):
        (code, size), extra = symbols[FIRST_LENGTH + step], max(step // 4 - 1, 0)
        repeats += [
            (code | more << size, size + extra + 1) for more in range(1 << extra)
        ]  # a 0 is "one back"
    repeats[LONGEST] = 0, 2
    opening = [
        (0b101, 3),
        (SYMBOLS - FIRST_LENGTH, 5),
        (1, 5),
        (len(LENGTH_ORDER) - 4, 4),
    ]  # the one, dynamic block
    opening += [*((HEADER_BITS.get(symbol, 0), 3) for symbol in LENGTH_ORDER), header[SYMBOL_BITS[0]]]
    opening += [header[MANY_ZEROS], (FOREGROUND // 2 - FEWEST_ZEROS, 7)] * 2
    opening += [*(header[SYMBOL_BITS[symbol]] for symbol in range(FOREGROUND, SYMBOLS)), header[1], header[1]]
    return np.array([*repeats, symbols[0], symbols[FOREGROUND], symbols[END], *opening])


@helper
def _put(code: Array, state: Array, out: Array) -> None:
    word, used = state[WORD] | code[0] << state[USED], state[USED] + code[1]
    if used >= 32:
        out[state[WRITTEN]] = word
        word, used, state[WRITTEN] = word >> 32, used - 32, state[WRITTEN] + 1
    state[WORD], state[USED] = word, used


@helper
def _put_run(is_white: bool, length: int, codes: Array, state: Array, out: Array) -> None:
    level, left = FOREGROUND * is_white, length
    added = length * state[SUM] + level * (length * (length + 1) // 2)
    state[SUM], state[SUM_OF_SUMS] = (
        (state[SUM] + level * length) % ADLER_MODULUS,
        (state[SUM_OF_SUMS] + added) % ADLER_MODULUS,
    )
    while left:
        step = min(left, LONGEST) if SHORTEST <= left < length else 1
        _put(codes[step if step > 1 else BLACK + is_white], state, out)
        left -= step


@kernel
def deflate_mask(mask: Array, codes: Array, state: Array, out: Array) -> int:
    """From a uint8 plane into uint32 words, with a zero before each row. `state` is int64 zeros, and ends up
    with the two sums of Adler's checksum. Returns the number of bytes."""
    (height, width), start, is_white = mask.shape, 0, False
    state[SUM] = 1
    for index in range(OPENING, len(codes)):
        _put(codes[index], state, out)
    for y in range(height):
        for x in range(0, width + 1, LANES):  # so that every row ends in black
            inside = bits((load(mask, y * width + x) > 0) & leading(width - x))
            changes = inside ^ (inside << 1 | is_white)
            while changes:
                place = y * (width + 1) + 1 + x + lowest_bit(changes)
                _put_run(is_white, place - start, codes, state, out)
                start, is_white, changes = place, not is_white, changes & changes - 1
    _put_run(is_white, height * (width + 1) - start, codes, state, out)
    _put(codes[CLOSING], state, out)
    out[state[WRITTEN]] = state[WORD]
    return 4 * state[WRITTEN] + (state[USED] + 7) // 8


def deflated(mask: Array) -> bytes:
    codes, state = _codes(), np.array([0] * STATE)
    out = np.empty((mask.size + len(mask)) * SYMBOL_BITS[0] // 32 + len(codes), "<u4")  # no repeat takes more
    length = deflate_mask(np.ascontiguousarray(mask), codes, state, out)
    return b"".join(
        (ZLIB_HEADER, out.data.cast("B")[:length], int(state[SUM_OF_SUMS] << 16 | state[SUM]).to_bytes(4))
    )

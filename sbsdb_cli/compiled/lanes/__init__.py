"""Vectors for use inside kernels: LANES numbers that are loaded, computed and stored as one.

numba's own vectoriser widens integers to 64 bits, and leaves much of a short row to a scalar loop. A vector
keeps its type, as a NumPy array does, and LLVM fits it to the registers of whatever processor it finds.

Operators work lane by lane. A scalar takes the vector's type, and the narrower of two vectors the wider's.
Arrays must be C-contiguous, and are indexed as if flat. No access goes beyond an array's ends.
Load before comparing: without AVX-512, a comparison that is held across a load or a store is slow.
"""

from sbsdb_cli.compiled.lanes.access import load, load_tile, prefetch, store, store_tile
from sbsdb_cli.compiled.lanes.arithmetic import (
    absolute,
    as_f32,
    as_i16,
    as_i32,
    as_u8,
    as_u16,
    as_u32,
    bits,
    capped_sum,
    doubled,
    evens,
    excess,
    gap,
    in_type_of,
    leading,
    lowest_bit,
    maximum,
    minimum,
    paired,
    picker,
    total,
    where,
    widened,
)
from sbsdb_cli.compiled.lanes.kind import LANES, TILE, Vector

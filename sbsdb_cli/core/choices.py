"""The choices that both the mathematics and the options name. Free of NumPy."""

from typing import Literal

Basis = Literal["orthonormal", "right"]
Polarity = Literal["bright", "dark", "both"]

"""The product's version. `--resume` redoes another version's outputs, so raise it whenever results change."""

VERSION = "0.2.0"

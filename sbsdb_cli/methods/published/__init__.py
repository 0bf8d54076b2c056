"""The two published methods, `paper` and `eigen`, and what they share. See docs/methods.md."""

"""Stretches of frames, for the summary."""

NAMED = 4  # the others are only counted, so that a live run's memory is bounded


class Spans:
    def __init__(self) -> None:
        self._named: list[list[int]] = []
        self._newest, self._count = [-1, -1], 0

    def __bool__(self) -> bool:
        return bool(self._count)

    def add(self, first: int, last: int) -> None:
        """In order. It is joined to the one before if they touch."""
        if first > self._newest[1] + 1:
            self._newest, self._count = [first, last], self._count + 1
            self._named += [self._newest] * (self._count <= NAMED)
        self._newest[1] = last

    def __str__(self) -> str:
        parts = [str(first) if first == last else f"{first} to {last}" for first, last in self._named]
        more = f" and {self._count - NAMED} more, up to {self._newest[1]}" if self._count > NAMED else ""
        is_one = self._count == 1 and self._newest[0] == self._newest[1]
        return f"{'frame' if is_one else 'frames'} {', '.join(parts)}{more}"

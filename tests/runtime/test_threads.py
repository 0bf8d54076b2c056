import threading

import pytest

from sbsdb_cli.runtime.threads import Queue, write_behind

PATIENCE = 30  # seconds; only a failing test waits


def test_items_are_prepared_side_by_side_and_written_in_order():
    written, second_is_ready = [], threading.Event()

    def prepare(item):
        assert item != 0 or second_is_ready.wait(PATIENCE)
        if item == 1:
            second_is_ready.set()
        return lambda: written.append(item)

    write_behind(range(20), prepare, Queue(4), threads=3)
    assert written == list(range(20))


@pytest.mark.parametrize("queue", [Queue(0), Queue(4), Queue(3, batch=2)])
@pytest.mark.parametrize("failing", [6, 18])
def test_nothing_is_written_after_an_item_that_fails(queue, failing):
    written = []

    def prepare(item):
        if item == failing:
            raise OSError("disk full")
        return lambda: written.append(item)

    with pytest.raises(OSError, match="disk full"):
        write_behind(range(20), prepare, queue, threads=3)
    assert written == list(range(failing))

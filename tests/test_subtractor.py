import numpy as np
import pytest

from sbsdb_cli import InputError, SettingsError, Subtractor
from tests.crowds import Crowd, Disc, along
from tests.flights import COURSES, Flight
from tests.methods.diffusion.test_moving import round_the_middle
from tests.support import moving_square


def scores(crowd, **options):
    subtractor, black = Subtractor(crowd.fps, **options), np.zeros((*crowd.shape, 3), np.uint8)
    pairs = [
        (subtractor.apply(frame) > 0, crowd.drawn(time, black).any(axis=2))
        for time, frame in zip(crowd.times, crowd.frames(), strict=True)
    ]
    return np.array(
        [(2 * (mask & truth).sum() + 1) / (mask.sum() + truth.sum() + 1) for mask, truth in pairs]
    )


def test_each_mask_is_that_very_frame_s():
    jumps = Crowd([Disc(lambda time: time > 1 and (30 + 1700 * time % 260, 120))], 3)
    assert scores(jumps).min() > 0.85


def test_what_was_in_the_first_frame_leaves_no_lasting_ghost():
    assert scores(Crowd([Disc(along((0, 30, 120), (4, 290, 120)))], 4))[30:].min() > 0.85


def test_it_learns_a_stopped_object_but_not_one_that_keeps_moving():
    stops, circles = (
        along((0, -20, 120), (2, 160, 120)),
        lambda time: time and (160 + 9 * np.sin(6 * time), 120 + 9 * np.cos(6 * time)),
    )
    found = [scores(Crowd([Disc(path)], 8, 10), absorb_after=3)[[30, -1]] > 0.8 for path in (stops, circles)]
    assert np.array_equal(found, [[True, False], [True, True]])


def test_it_follows_a_camera_that_sets_off():
    flight, subtractor = Flight(COURSES["pan"], 5, round_the_middle(COURSES["pan"])), Subtractor(fps=20)
    assert flight.f_measure(list(map(subtractor.apply, flight.frames())), 2) > 0.85


def test_a_buffer_may_be_filled_again_and_a_refused_frame_changes_nothing():
    frames, plain, disturbed = moving_square(), Subtractor(roi=(0, 0, 80, 64)), Subtractor(roi=(0, 0, 80, 64))
    buffer = np.empty_like(frames[0])
    with pytest.raises(InputError, match="uint8 or uint16"):
        disturbed.apply(frames[0] / 255)
    for frame in frames:
        buffer[:] = frame
        assert np.array_equal(mask := disturbed.apply(buffer), plain.apply(frame))
        for wrong in None, frame[1:], frame.astype(np.uint16):
            with pytest.raises(InputError):
                disturbed.apply(wrong)
    assert mask[:, :80].any()
    assert not mask[:, 80:].any()


@pytest.mark.parametrize(
    "options", [{"window": 5}, {"method": "paper"}, {"start": 3}, {"fps": 0}, {"min_aera": 3}]
)
def test_an_option_that_cannot_be_honoured_is_refused(options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        Subtractor(**options)

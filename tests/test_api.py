import threading
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest

import sbsdb_cli
from sbsdb_cli import DamagedInputError, InputError, SbsdbError, SettingsError, clean_plate, separate
from tests.scenes import Scene, Thing, patrol
from tests.support import cut, moving_square, read_output, write_images, write_video

every_method = pytest.mark.parametrize("method", ["diffusion", "paper", "eigen"])
SMALL = Scene([Thing(patrol(0.5, 4))], 4, width=160, height=120)


def masks_of(clip, **options):
    return np.stack([result.mask for result in separate(clip, **options)])


@every_method
@pytest.mark.parametrize("is_grey", [False, True])
def test_a_path_arrays_and_the_command_agree(sbsdb, tmp_path, method, is_grey):
    frames = np.stack([frame[..., 1] if is_grey else frame for frame in SMALL.frames()])
    write_images(tmp_path / "in", frames)
    sbsdb("run", "in", "--method", method, "--out", "m", "--background", "b", "--difference", "d")
    for clip in (Path("in"), frames, list(frames)):
        results = list(separate(clip, method=method))  # every array is read after the last step
        for name in ("mask", "background", "difference"):
            np.testing.assert_array_equal([getattr(result, name) for result in results], read_output(name[0]))
    assert [(result.number, result.time) for result in results[:2]] == [(1, 0), (2, 0.04)]


def test_an_iterator_may_reuse_its_buffer_and_is_read_one_window_ahead():
    frames, buffer, given = moving_square(60), np.empty((64, 96), np.uint8), []

    def camera():
        for frame in frames:
            assert threading.current_thread() is threading.main_thread()
            buffer[:] = frame
            given.append(frame)
            yield buffer

    ahead, results = [], []
    for result in separate(camera(), fps=10, window=3):
        ahead.append(len(given) - result.number)
        results.append(result)
    assert ahead[0] == 20  # two seconds of priming
    assert set(ahead[20:-2]) == {2}
    np.testing.assert_array_equal([result.image for result in results], frames)
    assert np.mean([result.mask > 0 for result in results] != (frames == 230)) < 0.0001


def test_a_pandas_column_is_read_by_position():
    frames = moving_square(30)
    column = pd.Series(list(frames), index=range(30, 0, -1))
    np.testing.assert_array_equal([result.image for result in separate(column)], frames)


def test_changing_a_result_changes_no_other():
    clean = masks_of(moving_square(30))
    for result, expected in zip(separate(moving_square(30), threads=1), clean, strict=True):
        np.testing.assert_array_equal(result.mask, expected)
        for pixels in (result.mask, result.image, result.background, result.difference):
            pixels[:] = 77


def test_one_thread_starts_none_and_leaving_early_leaves_none(tmp_path):
    path, before = (
        write_video(tmp_path / "a.mkv", moving_square(80), "ffv1", "gray"),
        threading.active_count(),
    )
    assert {threading.active_count() for _ in separate(path, threads=1)} == {before}
    for _ in separate(path, threads=3):
        break
    assert threading.active_count() == before


def test_floats_keep_their_scale():
    frames = moving_square().astype(np.float32) / 255 - 0.25
    result = next(separate(frames))
    np.testing.assert_array_equal(result.mask > 0, frames[0] == frames.max())
    np.testing.assert_allclose(result.image, frames[0], atol=1e-4)


def test_the_plate_is_the_commands(sbsdb, clip):
    sbsdb("background", clip, "--out", "plate.png")
    np.testing.assert_array_equal(clean_plate(clip), iio.imread("plate.png"))


def test_damage_is_raised_after_the_good_frames(tmp_path):
    results = []
    with pytest.raises(DamagedInputError, match="of 40"):
        results.extend(separate(cut(write_video(tmp_path / "a.avi", moving_square(40), "ffv1", "gray"), 0.5)))
    assert 10 < len(results) < 25


@pytest.mark.parametrize(
    ("clip", "options", "kind", "words"),
    [
        ("missing.mp4", {}, InputError, "No such file"),
        ([], {}, InputError, "none"),
        (iter([]), {}, InputError, "none"),
        (7, {}, InputError, "not int"),
        (np.zeros((48, 64, 3), np.uint8), {}, InputError, "one picture"),
        ([np.zeros(5)], {}, InputError, r"shape \(5,\)"),
        (["a.png", "b.png"], {}, InputError, "shape"),
        (iter(np.zeros((3, 8, 8))), {}, InputError, "float64"),
        (iter(moving_square()), {"method": "eigen"}, SettingsError, "whole clip"),
        (moving_square(), {"windwo": 3}, SettingsError, "did you mean 'window'"),
        (moving_square(), {"merge": 3}, SettingsError, "unknown option"),
        (moving_square(), {"window": 2.5}, SettingsError, "whole number"),
        (moving_square(), {"freeze": "no"}, SettingsError, "true or false"),
        (moving_square(), {"rank": 2}, SettingsError, "does not apply"),
        (moving_square(), {"threads": 0}, SettingsError, "threads: '0' is not a whole number from 1"),
    ],
)
def test_a_wrong_request_raises_at_the_call_and_prints_nothing(capfd, clip, options, kind, words):
    with pytest.raises(kind, match=words) as caught:
        separate(clip, **options)
    assert isinstance(caught.value, SbsdbError)
    assert capfd.readouterr() == ("", "")


def test_a_frame_of_another_size_is_named():
    with pytest.raises(InputError, match="frame 13 is 96x32"):
        list(separate(iter([*moving_square(), moving_square(1, height=32)[0]])))


def test_every_public_name_exists():
    assert all(getattr(sbsdb_cli, name) for name in sbsdb_cli.__all__)
    assert not hasattr(sbsdb_cli, "nothing")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_area": -1}, "min_area: '-1' is not a whole number from 0"),
        ({"min_area": 9, "max_area": 8}, "max_area must be no less than min_area"),
        ({"method": "eigen", "absorb_after": 3}, "absorb_after does not apply to method eigen"),
        ({"start": 99}, "no frame lies between start and end"),
    ],
)
def test_errors_name_keywords_and_not_flags(options, message):
    with pytest.raises(SbsdbError, match=message):
        list(separate(moving_square(), **options))

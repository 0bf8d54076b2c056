"""The report, in a real browser, and the reel."""

import json
import os
import shutil
from pathlib import Path

import av
import imageio.v3 as iio
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from sbsdb_cli.write.report import page_of
from tests.support import cut, moving_square, read_output, tree, visits, write_images, write_video

HOSTILE = "<img src=x onerror=alert(1)>&amp;#?{style}'\"<!--<script> é.mp4"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not (program or os.environ.get("SBSDB_NEEDS_BROWSER")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Fails if the page has an error, opens a dialog of the browser's, or asks for anything but files."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request))

    def open_page(path):
        page.goto(Path(path).absolute().as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def has_a_box(pixels):
    return ((pixels[..., 0].astype(int) - pixels[..., 2] > 100) & (pixels[..., 1] > 150)).any(axis=(-2, -1))


def test_one_page_shows_all_inputs_and_their_names_stay_text(sbsdb, opened):
    write_video(HOSTILE, visits(120, 20, 70, 82))
    write_images(Path("burst"), moving_square()[::4])
    assert "-> r/index.html" in sbsdb("events", HOSTILE, "burst", "--report", "r").err
    shutil.move("r", "moved")
    page = opened("moved/index.html")
    assert page.locator(".file").all_text_contents() == [HOSTILE, HOSTILE, "burst"]
    assert page.locator(".when").all_text_contents() == ["0:00:02", "0:00:07", "0:00:00"]
    assert page.locator(".length").all_text_contents() == ["1.2 s", "2.4 s", "0.1 s"]
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth == 480)")
    assert [has_a_box(iio.imread(picture)) for picture in Path("moved").glob("*.jpg")] == [True] * 3
    page.select_option("#order", "longest")
    page.locator(".card").first.click()
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    assert page.evaluate("document.querySelector('video').duration") == pytest.approx(4.4)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#playing")).to_contain_text("1.2 s")
    page.keyboard.press("Escape")
    page.fill("#name", "BURST")
    expect(page.locator(".card")).to_have_count(1)


def test_five_thousand_events_are_sorted_and_filtered_without_being_drawn(tmp_path, opened):
    card = {
        "file": "a.mp4",
        "fileTime": 0,
        "time": 0,
        "frames": 50,
        "size": 0.01,
        "picture": "p.jpg",
        "clip": "c.mp4",
    }
    cards = [card | {"clock": 60 * index, "seconds": 1 + index % 50} for index in range(5000)]
    spans = [{"time": 0, "clock": 0, "seconds": 300_000}]
    (tmp_path / "index.html").write_text(page_of("many", [{"spans": spans, "cards": cards}], []))
    page = opened(tmp_path / "index.html")
    drawn = page.locator(".card").count()
    assert 0 < drawn < 200
    page.mouse.wheel(0, 100_000)
    expect(page.locator(".card")).not_to_have_count(drawn)
    page.select_option("#order", "latest")
    expect(page.locator(".when").first).to_have_text("1970-01-04 11:19:00")
    page.fill("#seconds", "50")
    expect(page.locator("#count")).to_have_text("100 of 5,000 events")
    page.locator("#timeline").drag_to(page.locator("#timeline"), source_position={"x": 1, "y": 9})
    expect(page.locator("#count")).to_contain_text("50 of 5,000 events, from 1970-01-01 00:00:00")
    page.click("text=Show all")
    expect(page.locator("#count")).to_have_text("5,000 of 5,000 events")


def test_a_report_with_a_failed_input_is_partial_and_says_so(sbsdb, opened):
    write_video("a.mp4", visits(40, 20))
    Path("b.mp4").write_text("no video")
    assert sbsdb("events", "a.mp4", "b.mp4", "--report", "r", "--jobs", 1).status == 1
    assert not Path("r").exists()
    page = opened("r.partial/index.html")
    assert (page.locator(".card").count(), page.inner_text("#errors")[:6]) == (1, "b.mp4:")


def test_a_rerun_replaces_the_report_and_nothing_else(sbsdb, tmp_path):
    whole = Path(write_video("a.avi", visits(100, 20, 70), "ffv1", "gray")).read_bytes()
    cut(Path("a.avi"), 0.6)
    assert sbsdb("events", "a.avi", "--report", "r", "--out", "e.csv").failed_with(1, "r.partial/index.html")
    Path("a.avi").write_bytes(whole)
    assert sbsdb("events", "a.avi", "--report", "r").status == 0
    Path("r/notes.txt").write_text("mine")
    sbsdb("events", "a.avi", "--report", "r", "--merge", 9)
    own = ["index.html", "input-1-event-001.jpg", "input-1-event-001.mp4"]
    assert sorted(tree(Path("r"))) == [".sbsdb.json", *own, "notes.txt"]
    assert (json.loads(Path("r/.sbsdb.json").read_text())["files"], Path("r.partial").exists()) == (
        own,
        False,
    )
    before = tree(tmp_path)
    shutil.copy("a.avi", "b.avi")
    for arguments, status, words in [
        (["b.avi", "--report", "r"], 1, "--overwrite"),
        ([f"r/{own[-1]}", "--report", "r", "--overwrite"], 1, "holds an input"),
        (["a.avi", "--report", "r", "--resume", "--out", "e.csv"], 2, "--resume"),
        (["a.avi", "--report", "r", "--out", "r/e.csv"], 2, "inside"),
        (["a.avi", "--report", "r.html"], 2, "give a folder"),
        (["a.avi", "b.avi", "--report", "{stem}"], 2, "one page"),
        (["missing.avi", "--report", "new"], 1, "missing.avi"),
    ]:
        assert sbsdb("events", *arguments).failed_with(status, words), arguments
    Path("b.avi").unlink()
    assert tree(tmp_path) == before


def test_a_failure_on_the_way_leaves_no_report(sbsdb, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    write_video("a.mp4", visits(100, 20, 70))
    monkeypatch.setattr(shutil, "copyfile", fail)
    assert sbsdb("events", "a.mp4", "--report", "r", "--reel", "r.mp4", "--out", "e.csv").failed_with(
        1, "No space"
    )
    assert list(tree(tmp_path)) == ["a.mp4"]


def test_the_reel_has_each_event_once_with_boxes_and_a_caption(sbsdb):
    frames = visits(200, 20, 60, 170).repeat(2, axis=1).repeat(2, axis=2)
    write_video("a.mp4", frames, options={"crf": "10"})
    assert sbsdb("events", "a.mp4", "--reel", "r.mp4", "--pad", 1.5).status == 0
    reel, shown = read_output("r.mp4"), frames[np.r_[5:87, 155:197]]
    np.testing.assert_array_equal(has_a_box(reel), shown.max(axis=(1, 2)) == 230)
    assert ((reel[..., :100, :, 2] > 200) != (shown[:, :100] == 230)).mean() < 0.001
    captions = reel[:, -12:, :60, 1].astype(int)
    assert np.abs(captions[1] - captions[0]).max() < 60 < np.abs(captions[10] - captions[0]).max()
    with av.open("r.mp4") as video:
        assert video.duration / av.time_base == pytest.approx(len(shown) / 10)


def test_a_reel_without_events_still_plays(sbsdb):
    write_video("a.mp4", visits(20))
    assert sbsdb("events", "a.mp4", "--reel", "r.mp4", "--report", "r").status == 0
    assert (len(read_output("r.mp4")), Path("r/index.html").exists()) == (2, True)

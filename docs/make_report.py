"""A picture of a report, on the sample clip as the parts of a night: python -m docs.make_report PICTURE"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.commands import SBSDB, ffmpeg, run_quietly
from benchmarks.inputs import SAMPLE

STARTS = {
    "220000": 1,
    "220020": 8,
    "220029": 4,
    "220055": 6,
}  # the parts' names, and their seconds in the clip

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    (night := Path(folder, "night")).mkdir()
    for name, start in STARTS.items():
        ffmpeg("-ss", start, "-i", SAMPLE, "-t", 2 + start / 3, night / f"cam_20270104_{name}.mp4")
    run_quietly(
        [*SBSDB, "events", str(night), "--join", "--clock", "%Y%m%d_%H%M%S", "--report", f"{folder}/report"]
    )
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1240, "height": 550})
    page.goto(Path(folder, "report/index.html").as_uri())
    page.screenshot(path=sys.argv[1])

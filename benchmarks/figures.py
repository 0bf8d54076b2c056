"""Repeat the paper's two experiments on the sample clip, and draw them and the README's picture.

python -m benchmarks.figures FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

SAMPLES = Path(__file__).parent.parent / "sample_videos"
SHOWN_FRAME = 40
SIDE, GAP, CAPTION = 256, 8, 28
EXPERIMENTS = {
    "sequential": ["--window", "5"],
    "parallel": ["--window", "10", "--blocks", "2x2", "--overlap", "20"],
}

Panels = dict[str, Image.Image]  # by caption


def sbsdb(*arguments: object) -> str:
    command = [sys.executable, "-m", "sbsdb_cli", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def run(folder: Path, *options: str) -> tuple[Panels, float]:
    """The shown frame's outputs, and the whole clip's F-measure."""
    paths = {
        "--background": folder / "background",
        "--difference": folder / "difference",
        "--out": folder / "mask",
    }
    sbsdb("run", SAMPLES / "street.avi", *options, *(word for pair in paths.items() for word in pair))
    score = json.loads(sbsdb("eval", paths["--out"], SAMPLES / "street_truth.avi", "--json"))["f_measure"]
    return {path.name: Image.open(path / f"{SHOWN_FRAME:06d}.png") for path in paths.values()}, score


def draw(rows: list[Panels], path: Path) -> None:
    sheet = Image.new("RGB", (GAP + len(rows[0]) * (SIDE + GAP), GAP + len(rows) * (SIDE + CAPTION)), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for row, panels in enumerate(rows):
        for column, (caption, panel) in enumerate(panels.items()):
            left, top = GAP + column * (SIDE + GAP), GAP + row * (SIDE + CAPTION)
            sheet.paste(panel, (left, top))
            pen.text((left + SIDE // 2, top + SIDE + CAPTION // 2), caption, "black", font, anchor="mm")
    sheet.save(path, optimize=True)
    print(path)


def paper_row(folder: Path, basis: str) -> Panels:
    runs = {
        name: run(folder / basis / name, "--method", "paper", "--basis", basis, *options)
        for name, options in EXPERIMENTS.items()
    }
    pictures = {
        f"{kind}, {basis} basis": runs["sequential"][0][kind] for kind in ("background", "difference")
    }
    return pictures | {
        f"{name} mask, F = {score:.2f}": panels["mask"] for name, (panels, score) in runs.items()
    }


def main(folder: Path) -> None:
    draw([paper_row(folder, basis) for basis in ("orthonormal", "right")], folder / "paper.png")
    panels = run(folder / "default")[0]
    sbsdb("track", SAMPLES / "street.avi", "--line", "gate=128,100,128,256", "--overlay", folder / "tracks")
    with av.open(SAMPLES / "street.avi") as clip:
        frame = [frame.to_image() for frame in clip.decode(video=0)][SHOWN_FRAME - 1]
    tracks = Image.open(folder / "tracks" / f"{SHOWN_FRAME:06d}.png")
    draw(
        [{"frame": frame, "background": panels["background"], "mask": panels["mask"], "tracks": tracks}],
        folder / "street.png",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

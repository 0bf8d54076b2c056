"""The benchmark's inputs. All but the noise and the swarms are made from the sample clip, once."""

import shutil
from pathlib import Path

from benchmarks.commands import ffmpeg

SAMPLE = Path(__file__).parent.parent / "sample_videos" / "street.avi"
STREET = ("-stream_loop", "-1", "-i", str(SAMPLE))
PART_FRAMES = 50  # from one keyframe to the next
CAMERA_NOISE = "noise=alls=4:allf=t"
STILL_STREET = "trim=end_frame=1,loop=-1:1"


def _filmed(scene: str, size: str, frames: int) -> tuple[object, ...]:
    picture = f"{scene},setpts=N/25/TB,scale={size},setsar=1,{CAMERA_NOISE}"
    return (*STREET, "-vf", picture, "-frames:v", frames, "-r", 25)


def _camera(scene: str, size: str, frames: int, bit_rate: str) -> tuple[object, ...]:
    return (
        *_filmed(scene, size, frames),
        "-c:v",
        "libx264",
        "-preset",
        "veryfast",
        "-b:v",
        bit_rate,
        "-g",
        PART_FRAMES,
    )


def _busy(size: str, frames: int, bit_rate: str) -> tuple[object, ...]:
    """Eight streets side by side, each at another moment."""
    parts = "".join(f"[s{part}]trim=start_frame={23 * part},setpts=N/25/TB[t{part}];" for part in range(8))
    streets, trimmed = ("".join(f"[{letter}{part}]" for part in range(8)) for letter in "st")
    return _camera(f"split=8{streets};{parts}{trimmed}xstack=grid=4x2", size, frames, bit_rate)


def _noise(size: str, frames: int) -> tuple[object, ...]:
    source = f"color=gray:s={size}:r=25,noise=alls=100:allf=t"
    return (
        "-f",
        "lavfi",
        "-i",
        source,
        "-frames:v",
        frames,
        "-c:v",
        "libx264",
        "-preset",
        "ultrafast",
        "-crf",
        35,
    )


def _panning(size: str, frames: int, bit_rate: str) -> tuple[object, ...]:
    """To and fro over two streets, swaying and rolling a little."""
    course = "crop=1024:576:'512+490*sin(n/60)':'224+80*sin(n/23)':exact=1"
    streets = "split[a][b];[b]trim=start_frame=70,setpts=N/25/TB,vflip[c];[a]setpts=N/25/TB[d];[d][c]hstack"
    return _camera(f"{streets},scale=2048:1024,rotate=0.02*sin(n/17),{course}", size, frames, bit_rate)


def _swarm(across: int) -> tuple[object, ...]:
    """So many squared dark dots, each circling in a cell of its own."""
    cell = 1024 / across
    phase = f"(N/6+floor(X/{cell})*2.4+floor(Y/{cell})*floor(X/{cell}+3))"
    dx, dy = (
        f"(mod({axis},{cell})-{cell / 2}-10*{turn}{phase})" for axis, turn in (("X", "sin"), ("Y", "cos"))
    )
    dots = f"color=gray:s=1024x1024:r=25,format=gray,geq='180-140*lt(hypot({dx},{dy}),4)',loop=-1:38"
    return (
        "-f",
        "lavfi",
        "-i",
        f"{dots},{CAMERA_NOISE}",
        "-frames:v",
        380,
        "-pix_fmt",
        "yuv420p",
        "-preset",
        "veryfast",
    )


SWARMS = {f"swarm-{across**2}.mp4": _swarm(across) for across in (8, 16, 32)}
RECIPES = {
    "jpegs": (*_filmed("null", "320:240", 1000), "-q:v", 3),
    "stack.tif": (*_filmed("null", "512:512", 400), "-pix_fmt", "gray16le"),
    "720p-busy.mp4": _busy("1280:720", 500, "3M"),
    "1080p.mp4": _camera("null", "1920:1080", 1000, "4M"),
    "1080p-short.mp4": _camera("null", "1920:1080", 250, "4M"),
    "1080p-quiet.mp4": _camera(STILL_STREET, "1920:1080", 400, "4M"),
    "1080p-busy.mp4": _busy("1920:1080", 400, "4M"),
    "4k.mp4": _camera("null", "3840:2160", 250, "16M"),
    "720p-panning.mp4": _panning("1280:720", 500, "3M"),
    "1080p-panning.mp4": _panning("1920:1080", 400, "5M"),
    **SWARMS,
    "long.mp4": (*_camera("null", "320:240", 1000 * PART_FRAMES, "300k"), "-sc_threshold", 0),
    "noise-240p.mp4": _noise("320x240", 1000),
    "noise-1080p.mp4": _noise("1920x1080", 100),
}


def _make(name: str, path: Path) -> None:
    if path.suffix == ".mp4":
        ffmpeg(*RECIPES[name], path)
        return
    pictures = path.with_suffix("")
    pictures.mkdir()
    ffmpeg(*RECIPES[name], pictures / f"%04d.{'tif' if path.suffix else 'jpg'}")
    if path.suffix:
        import tifffile

        with tifffile.TiffWriter(path) as stack:
            for page in sorted(pictures.iterdir()):
                stack.write(tifffile.imread(page) >> 4, contiguous=True)  # 12 bits, as lab cameras give
        shutil.rmtree(pictures)


def generated(name: str, folder: Path) -> Path:
    if name == "sample":
        return SAMPLE
    path, unfinished = folder / name, folder / "unfinished"
    if not path.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        _make(name, unfinished / name)
        (unfinished / name).rename(path)
    return path

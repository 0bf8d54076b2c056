"""sbsdb beside its peers, as Markdown tables. Figures are medians of alternating runs of whole processes."""

import argparse
import compileall
import shlex
import shutil
import sys
from pathlib import Path

from benchmarks.commands import SBSDB, peer, print_row, run_quietly, sbsdb_run
from benchmarks.inputs import RECIPES, SAMPLE, SWARMS, generated
from benchmarks.recordings import study_drops, study_parts
from benchmarks.timing import Timing, side_by_side

PEERS = ("MOG2", "KNN", "CNT", "decode")
OUTPUTS = {
    "--background": ("b/", "b.mp4", "b.mkv", "b.tif"),
    "--difference": ("d/", "d.mkv"),
    "--foreground": ("f/", "f.mov"),
    "--overlay": ("o.mp4",),
    "--objects": ("o.csv",),
}
BATCH_CLIPS, PLANNED_INPUTS = 200, 50_000
PLANNING = """
import sys
from sbsdb_cli.jobs import inputs, job, planning
pattern = job.Job("run", job.Input(""), {"mask": "masks/{parent}/{stem}/"})
for _ in planning.Plan(pattern, inputs.inputs_of(inputs.listed_in(sys.argv[1]))):
    pass
"""


def _ratio(slower: float, faster: float) -> str:
    return f"{slower / faster:.1f}×"


def _is_video(source: Path) -> bool:
    return not source.is_dir() and source.suffix.lower() not in (".tif", ".tiff")


class Bench:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._scratch = arguments.folder.absolute() / "scratch"
        self._masks = self._scratch / "masks"

    def _made(self, name: str) -> Path:
        return generated(name, self._arguments.folder.absolute() / "inputs")

    def _inputs(self, *names: str) -> list[Path]:
        """The user's own, or else these."""
        return [
            self._made(name) if name in ("sample", *RECIPES) else Path(name)
            for name in self._arguments.inputs or names
        ]

    def _time(self, commands: dict[str, list[str]]) -> dict[str, Timing]:
        return side_by_side(commands, self._arguments.rounds, self._scratch)

    def _sbsdb(self, *arguments: object) -> list[str]:
        return [*SBSDB, *map(str, arguments)]

    def warm_up(self) -> None:
        """Leave the package as an installed one is after its first runs: with bytecode and compiled loops."""
        compileall.compile_dir(SAMPLE.parent.parent / "sbsdb_cli", quiet=1)
        extras = (
            f"--foreground {self._scratch}/f --overlay {self._scratch}/o.mp4 --background {self._scratch}/b"
        )
        for source in (SAMPLE, self._made("stack.tif"), self._made("720p-busy.mp4")):
            for method in ("diffusion", "paper", "eigen"):
                shutil.rmtree(self._scratch, ignore_errors=True)
                run_quietly(sbsdb_run(f"--method {method} --end 60 {extras}", source, self._masks))
            run_quietly(self._sbsdb("events", source, "--end", 60))
            run_quietly(self._sbsdb("track", source, "--end", 60, "--map", self._scratch / "m.png"))
        run_quietly(sbsdb_run("--camera moving --end 20", SAMPLE, self._scratch / "moving"))

    def masks(self) -> None:
        peers = self._arguments.peers
        print_row("input", "frames", "sbsdb", "frames/s", "peak MB", *peers, is_header=True)
        for source in self._inputs(
            "sample", *(name for name in RECIPES if name not in ("1080p-short.mp4", "long.mp4", *SWARMS))
        ):
            able = [name for name in peers if name != "decode" or _is_video(source)]
            commands = {name: peer(name, source, self._masks) for name in able}
            times = self._time({"sbsdb": sbsdb_run("", source, self._masks), **commands})
            ours = times.pop("sbsdb")
            cells = {
                name: f"{one.seconds:.2f} s, {_ratio(one.seconds, ours.seconds)}"
                for name, one in times.items()
            }
            if "decode" in times:
                cells["decode"] = (
                    f"{times['decode'].seconds:.2f} s, 1/{ours.seconds / times['decode'].seconds:.2f}"
                )
            rate, peak = f"{ours.files / ours.seconds:.0f}", f"{ours.megabytes:.0f}"
            print_row(
                source.name,
                ours.files,
                f"{ours.seconds:.2f} s",
                rate,
                peak,
                *(cells.get(name, "") for name in peers),
            )

    def commands(self) -> None:
        for place, source in enumerate(self._inputs("sample", "stack.tif", "720p-busy.mp4")):
            commands = {
                "run": sbsdb_run("", source, self._masks),
                "paper": sbsdb_run("--method paper", source, self._masks),
                "eigen": sbsdb_run("--method eigen", source, self._masks),
                "events": self._sbsdb("events", source),
                "with clips": self._sbsdb("events", source, "--clips", self._scratch),
                "--report": self._sbsdb("events", source, "--report", self._scratch / "r"),
                "--reel": self._sbsdb("events", source, "--reel", self._scratch / "r.mp4"),
                "--compressed": self._sbsdb("run", source, "--compressed", self._scratch / "c.mp4"),
                "preview": self._sbsdb("preview", source, "--out", self._scratch / "p.png"),
                "background": self._sbsdb("background", source, "--out", self._scratch / "p.png"),
                "--roi 0,0,128,128": sbsdb_run("--roi 0,0,128,128", source, self._masks),
            }
            if place == 0:
                print_row("input", *(f"`{name}`" for name in commands), is_header=True)
            print_row(source.name, *(f"{one.seconds:.2f} s" for one in self._time(commands).values()))
        truth = SAMPLE.with_stem("street_truth")
        times = self._time({"--help": self._sbsdb("--help"), "eval": self._sbsdb("eval", truth, truth)})
        print("\n" + "; ".join(f"`{name}`: {one.seconds:.2f} s" for name, one in times.items()))

    def events(self) -> None:
        print_row("input", "`sbsdb events`", "`dvr-scan --scan-only`", is_header=True)
        for source in filter(_is_video, self._inputs("720p-busy.mp4", "1080p.mp4")):
            theirs = [self._arguments.dvr_scan, "-i", str(source), "--scan-only"]
            ours, other = self._time({"sbsdb": self._sbsdb("events", source), "dvr-scan": theirs}).values()
            print_row(
                source.name,
                f"{ours.seconds:.2f} s",
                f"{other.seconds:.2f} s, {_ratio(other.seconds, ours.seconds)}",
            )

    def tracks(self) -> None:
        print_row("input", "`run --objects`", "`track`", "with `--overlay` and `--map`", is_header=True)
        for source in self._inputs("sample", "720p-busy.mp4", "1080p.mp4", *SWARMS):
            track = self._sbsdb("track", source, "--out", self._scratch / "t.csv")
            pictures = ["--overlay", f"{self._scratch}/o.mp4", "--map", f"{self._scratch}/m.png"]
            commands = {
                "run": self._sbsdb("run", source, "--objects", self._scratch / "o.csv"),
                "track": track,
                "drawn": track + pictures,
            }
            plain, *others = (one.seconds for one in self._time(commands).values())
            print_row(source.name, f"{plain:.2f} s", *(f"{one:.2f} s, {one / plain:.2f}×" for one in others))

    def serial(self) -> None:
        print_row("input", "main thread", "with Python's lock, at most", "all, on one core", is_header=True)
        for source in self._inputs("jpegs", "720p-busy.mp4", "1080p.mp4"):
            shutil.rmtree(self._scratch, ignore_errors=True)
            figures = run_quietly(
                [sys.executable, "-m", "benchmarks.serial", str(source), str(self._scratch)]
            )
            share, *times = map(float, figures.split())
            print_row(source.name, f"{share:.0%}", *(f"{one:.2f} ms a frame" for one in times))

    def recordings(self) -> None:
        inputs = self._arguments.folder.absolute() / "inputs"
        study_parts(inputs, self._arguments.rounds, self._scratch)
        print()
        study_drops(inputs, self._scratch)

    def outputs(self) -> None:
        print_row("input", "output", "on top of the masks", "its encoder alone", "ratio", is_header=True)
        for source in self._inputs("720p-busy.mp4"):
            paths = {
                f"{flag} {name}": self._scratch / name for flag, names in OUTPUTS.items() for name in names
            }
            masks = sbsdb_run("", source, self._masks)
            commands = {title: [*masks, title.split()[0], str(path)] for title, path in paths.items()}
            times = self._time({"masks": masks, **commands})
            for title, path in paths.items():
                extra, cells = times[title].seconds - times["masks"].seconds, ["", ""]
                if path.suffix != ".csv":
                    side_by_side({title: commands[title]}, 1, self._scratch)
                    alone = float(run_quietly([sys.executable, "-m", "benchmarks.encoders", str(path)]))
                    cells = [f"{alone:.2f} s", _ratio(extra, alone)]
                print_row(source.name, f"`{title}`", f"{extra:.2f} s", *cells)

    def api(self) -> None:
        print_row("input", "frames", "`separate`", "`apply`", "MOG2's `apply`", is_header=True)
        for source in self._inputs("jpegs", "1080p.mp4", "1080p-busy.mp4"):
            for colour in ("rgb", "grey"):
                script = ["benchmarks.in_memory", str(source), colour, str(self._arguments.rounds)]
                *ours, other = map(float, run_quietly([sys.executable, "-m", *script]).split())
                print_row(
                    source.name,
                    colour,
                    *(f"{one:.2f} ms" for one in ours),
                    f"{other:.2f} ms, {_ratio(other, ours[1])}",
                )

    def batch(self) -> None:
        folder = self._arguments.folder.absolute() / "clips"
        folder.mkdir(parents=True, exist_ok=True)
        clips = [shutil.copyfile(SAMPLE, folder / f"{number:03d}.avi") for number in range(BATCH_CLIPS)]
        loop = " && ".join(shlex.join(peer("MOG2", clip, self._masks / clip.stem)) for clip in clips)
        listing = folder / "inputs.txt"
        listing.write_text("".join(f"cams/{number % 100}/{number}.mp4\n" for number in range(PLANNED_INPUTS)))
        times = self._time(
            {
                f"{BATCH_CLIPS} copies of the sample, in one call": self._sbsdb(
                    "run", *clips, "--out", self._masks / "{stem}"
                ),
                "the same, by a shell loop over the MOG2 script": ["sh", "-c", loop],
                f"planning {PLANNED_INPUTS:,} inputs": [sys.executable, "-c", PLANNING, str(listing)],
            }
        )
        print_row("", "time", "peak MB", is_header=True)
        for title, one in times.items():
            print_row(title, f"{one.seconds:.1f} s", f"{one.megabytes:.0f}")

    def scaling(self) -> None:
        cases = [("1080p-short.mp4", ""), ("1080p.mp4", ""), ("4k.mp4", "")]
        cases += [("1080p-short.mp4", f"--window {window}") for window in (20, 80)]
        times = self._time(
            {f"{name} {more}": sbsdb_run(more, self._made(name), self._masks) for name, more in cases}
        )
        print_row("", "frames", "time", "peak MB", is_header=True)
        for title, one in times.items():
            print_row(title, one.files, f"{one.seconds:.2f} s", f"{one.megabytes:.0f}")


STUDIES = (
    "masks",
    "commands",
    "events",
    "tracks",
    "recordings",
    "outputs",
    "api",
    "batch",
    "scaling",
    "serial",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", help=f"your own, or some of: sample, {', '.join(RECIPES)}")
    parser.add_argument(
        "--study", nargs="+", choices=STUDIES, help="default: all, or masks if inputs are named"
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path("out/bench"), help="keeps the generated inputs")
    parser.add_argument("--dvr-scan", default="dvr-scan", help="its program")
    arguments = parser.parse_args()
    bench = Bench(arguments)
    bench.warm_up()
    for study in arguments.study or (STUDIES[:1] if arguments.inputs else STUDIES):
        print(f"\n## {study}\n")
        getattr(bench, study)()


if __name__ == "__main__":
    main()

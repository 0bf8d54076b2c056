"""One page for the events of all inputs. Their jobs fill its folder, and the page is written last."""

import json
import os
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from sbsdb_cli.core.errors import OutputError, reported_as
from sbsdb_cli.write.claims import Origin, check_claim, is_own_result
from sbsdb_cli.write.kinds import REPORT
from sbsdb_cli.write.paths import partial_name
from sbsdb_cli.write.record import Record
from sbsdb_cli.write.target import Target

PAGE, CARDS = "index.html", "cards.json"


def page_of(title: str, inputs: Sequence[dict[str, Any]], errors: Sequence[str]) -> str:
    """Each input has its `spans` and its `cards`. They are laid out by the time of day if all have one, and
    otherwise end to end."""
    has_clock = bool(inputs) and all(span["clock"] is not None for one in inputs for span in one["spans"])
    spans, cards, offset = [], [], 0.0
    for one in inputs:
        offset -= one["spans"][0]["time"] if len(inputs) > 1 else 0
        for item in *one["spans"], *one["cards"]:
            item["at"] = item["clock"] if has_clock else offset + item["time"]
        spans += one["spans"]
        cards += one["cards"]
        offset = spans[-1]["at"] + spans[-1]["seconds"]
    data = {"title": title, "hasClock": has_clock, "spans": spans, "cards": cards, "errors": errors}
    parts = {
        name: files(__name__).joinpath(f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")
    }
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # so no name can end its element
    return parts["html"].format(style=parts["css"], script=parts["js"], data=text)


class ReportFolder:
    """A context manager: unless `commit` has put it in place by its end, it is removed."""

    def __init__(self, name: str, origin: Origin, overwrite: bool) -> None:
        self._name, self._origin, self._overwrite = name, origin, overwrite
        self._targets = [self._claimed(name)]
        self._prefixes: list[str] = []
        self._errors: list[str] = []

    def _claimed(self, name: str) -> Target:
        with reported_as(OutputError, name):
            (target := Target(Path(name), is_folder=True)).recover()
            check_claim(name, target, self._origin, REPORT, self._overwrite)
        return target

    def __enter__(self) -> "ReportFolder":
        with reported_as(OutputError, self._name):
            self._staged = self._targets[0].stage()
            self._staged.mkdir()
        return self

    def __exit__(self, *failure: object) -> None:
        for target in reversed(self._targets):
            target.clean_up()

    def next_prefix(self) -> str:
        """For the paths of the next input's files."""
        self._prefixes.append(str(self._staged / f"input-{len(self._prefixes) + 1}-event-"))
        return self._prefixes[-1]

    def add_error(self, error: str) -> None:
        self._errors.append(error)

    def commit(self, title: str, settings: dict[str, Any]) -> str | None:
        """Returns the page's path, or None if no input could be read. With errors, it is a partial result."""
        with reported_as(OutputError, self._name):
            if not (
                listings := [path for prefix in self._prefixes if (path := Path(prefix + CARDS)).exists()]
            ):
                return None
            inputs = [json.loads(path.read_text()) for path in listings]
            (self._staged / PAGE).write_text(page_of(title, inputs, self._errors), "utf-8")
            own = {
                PAGE,
                *(card[key] for one in inputs for card in one["cards"] for key in ("picture", "clip")),
            }
            for file in self._staged.iterdir():
                if file.name not in own:
                    file.unlink()
            return os.path.join(self._put_in_place(sorted(own), settings), PAGE)  # noqa: PTH118 - as it was spelt

    def _put_in_place(self, own: list[str], settings: dict[str, Any]) -> str:
        partial, staged = partial_name(self._name, self._targets[0].path), self._staged
        name, target = partial if self._errors else self._name, self._targets[0]
        if self._errors:
            self._targets.append(target := self._claimed(name))
            staged = staged.rename(target.stage())
        else:
            self._claimed(name)  # something may have appeared there since the run began
        target.prepare(
            staged,
            Record(
                self._origin.as_seen_from(target),
                REPORT,
                settings,
                damaged_input=bool(self._errors),
                files=own,
            ),
        )
        target.commit(staged)
        if not self._errors and is_own_result(stale := Target(Path(partial), True), self._origin, REPORT):
            stale.remove()
        return name

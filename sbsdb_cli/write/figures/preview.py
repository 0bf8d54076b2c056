"""The preview: one picture that shows what the settings do."""

from collections.abc import Iterator, Sequence

import numpy as np

from sbsdb_cli.analysis.activity import Activity
from sbsdb_cli.analysis.objects import boxes_of
from sbsdb_cli.analysis.overlay import Display
from sbsdb_cli.analysis.places import Places
from sbsdb_cli.analysis.result import array_of
from sbsdb_cli.core.frames import Array, ClipInfo, Picture
from sbsdb_cli.core.separation import Histogram
from sbsdb_cli.filenames.names import counted
from sbsdb_cli.imaging.levels import bulk_of
from sbsdb_cli.methods.published.thresholds import LEVELS
from sbsdb_cli.settings.declaring import in_words
from sbsdb_cli.settings.options import InputOptions, Settings
from sbsdb_cli.write.figures.sheet import LARGE, NORMAL, TICK, Box, Sheet, resized
from sbsdb_cli.write.figures.style import INK, with_heat

BORDER, RULER, GAP, CAPTION, HEADING = 28, 52, 20, 44, 84  # pixels of the sheet
PANEL_WIDTH, PANEL_HEIGHT = 400, 380  # at most, of the small pictures; the frame's are twice that
CHART_HEIGHT, NARROWEST = 130, 1000
MOVING, RESTING, EVENT = (255, 122, 69), (96, 125, 170), (255, 200, 120, 44)
OBJECT, REGION, GRID = (255, 122, 69), (140, 235, 110), (255, 255, 255, 46)
IGNORED_LIGHT = 0.35
BRIGHTEST_PERCENTILE = 99.9  # of the difference is shown as white
LEAST_DIFFERENCE_SHARE = 1 / 8  # of the range; stretching less than this would only show noise
MOST_BOXES = 300  # more would hide the frame


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 3), 60)
    if not minutes:
        return f"{rest:g} s"
    hours, minutes = divmod(int(minutes), 60)
    return f"{f'{hours}:{minutes:02d}' if hours else minutes}:{'0' * (rest < 10)}{rest:g}"


def _changed_settings(settings: Settings) -> Iterator[str]:
    """Those that differ from the defaults, but for what the preview shows in other ways."""
    for option in settings.in_effect("preview"):
        value = getattr(settings, option.name)
        is_shown = option.name in (*InputOptions.declared(), "method", "reference", "at", "line", "zone")
        if not is_shown and value != option.default_in(settings):
            yield f"{option.name.replace('_', ' ')} {'all' if value is None else in_words(value)}".strip()


def _draw_frame(sheet: Sheet, box: Box, pixels: Array, boxes: Array, watched: Array | None) -> None:
    height, width = pixels.shape[:2]
    if watched is not None:
        pixels = np.where(watched[..., None], pixels, pixels * IGNORED_LIGHT).astype(np.uint8)
    sheet.picture(box, pixels)
    for x in sheet.x_axis(box, 0, width):
        sheet.pen.line((x, box.top, x, box.bottom), GRID)
    for y in sheet.y_axis(box, 0, height):
        sheet.pen.line((box.left, y, box.right, y), GRID)
    if watched is not None:
        sheet.outline(box, watched, REGION)
    scale = (box.width / width, box.height / height) * 2
    for corners in boxes * scale + box[:2] * 2 if len(boxes) <= MOST_BOXES else ():
        sheet.pen.rectangle(tuple(np.add(corners, (-2, -2, 1, 1))), outline=OBJECT, width=2)
    sheet.legend(box, [("objects", OBJECT), *([] if watched is None else [("watched", REGION)])])


def _draw_difference(sheet: Sheet, box: Box, difference: Picture, first: Picture) -> None:
    least = LEAST_DIFFERENCE_SHARE * (
        first.white if first.luma.itemsize == 1 else bulk_of([first.luma]).width
    )
    top = max(float(np.percentile(difference.luma, BRIGHTEST_PERCENTILE)), least, 1)
    sheet.picture(box, (difference.luma * (255 / top)).clip(0, 255).astype(np.uint8))
    step = difference.float_scale.step if difference.float_scale else 1
    sheet.caption(
        box,
        "Difference",
        f"white is {top * step:.3g} or more" if step != 1 else f"white is {top:.0f} or more",
    )


def _draw_heat(sheet: Sheet, box: Box, background: Array, activity: Activity) -> None:
    heat, most = resized(activity.heat.astype(np.float32), box), int(activity.heat.max())
    level = np.sqrt(heat / max(most, 1))
    sheet.picture(
        box, with_heat(resized(background, box), level, np.minimum(np.minimum(heat, 1) * (0.55 + level), 1))
    )
    share = f"brightest: {100 * most / len(activity.times):.3g}% of the time"
    sheet.caption(box, "Where", share if most else "nothing was found")


def _draw_timeline(sheet: Sheet, box: Box, activity: Activity, interval: float) -> None:
    times = np.asarray(activity.times)
    begin, end = times[0], times[-1] + interval

    def place(time: float) -> float:
        return box.left + (time - begin) / (end - begin) * box.width

    sheet.well(box)
    for event in activity.events:
        sheet.pen.rectangle(
            (place(event.start_time), box.top, place(event.end_time + interval), box.bottom), EVENT
        )
    firsts = np.searchsorted(times, np.linspace(begin, end, box.width, endpoint=False), "right") - 1
    top = max(max(activity.found), 1) * 1.05
    for areas, colour in ((activity.found, RESTING), (activity.moving, MOVING)):
        sheet.bars(box, np.maximum.reduceat(np.asarray(areas), firsts) / top, colour)
    shown = place(activity.chosen.time + interval / 2)
    sheet.pen.line((shown, box.top, shown, box.bottom), INK, 2)
    sheet.x_axis(box, begin, end, _clock, least_step=0.001)
    sheet.y_axis(box, top, 0, lambda area: f"{area / 1000:g}k" if area >= 1000 else f"{area:g}")
    sheet.caption(box, "When", f"pixels in objects; {counted(len(activity.events), 'event')}")
    sheet.legend(
        box, [("moving", MOVING), ("at rest", RESTING), ("event", (92, 80, 66)), ("this frame", INK)]
    )


def _draw_histograms(sheet: Sheet, box: Box, histograms: Sequence[Histogram]) -> None:
    counts = np.sum([histogram.counts for histogram in histograms], axis=0)
    thresholds = sorted({histogram.threshold for histogram in histograms})
    heights = np.log10(1 + counts)
    top = heights.max() * 1.05 or 1
    levels = np.arange(box.width) * LEVELS // box.width
    sheet.well(box)
    sheet.bars(box, heights[levels] / top, RESTING)
    sheet.bars(box, heights[levels] * (levels >= thresholds[0]) / top, MOVING)
    for threshold in thresholds:
        x = box.left + threshold * box.width / LEVELS
        sheet.pen.line((x, box.top, x, box.bottom), INK, 2)
    label = f"tau = {thresholds[0]}" + f" to {thresholds[-1]}, by block" * (len(thresholds) > 1)
    is_far = thresholds[-1] > LEVELS // 2
    sheet.text(
        x + (-TICK if is_far else 2 * TICK), box.top + TICK, label, NORMAL, True, "rt" if is_far else "lt"
    )
    sheet.x_axis(box, 0, LEVELS)
    sheet.y_axis(box, top, 0, lambda power: f"{10**power:,.0f}" if power < 4 else f"1e{power:g}")
    sheet.caption(box, "Histogram", "pixels at each level of the difference; from tau up they are foreground")


def draw_preview(
    name: str, info: ClipInfo, settings: Settings, activity: Activity, watched: Array | None, places: Places
) -> Array:
    """RGB pixels."""
    result, display = activity.chosen, Display(info.first)
    found = result.separation
    height, width = result.mask.shape
    shown_width = width * float(info.pixel_aspect or 1)
    scale = min(PANEL_WIDTH / shown_width, PANEL_HEIGHT / height)
    size = max(round(shown_width * scale), 1), max(round(height * scale), 1)
    large = 2 + CAPTION / size[1] if size[1] > CAPTION * 4 else 2
    frame = Box(BORDER + RULER, HEADING + CAPTION, round(large * size[0]), round(large * size[1]))
    slot = max(size[0], NARROWEST // 4)
    left = frame.left + max(frame.width, 2 * slot) + GAP
    panels = [
        Box(left + across * (slot + GAP), frame.top + down * (size[1] + CAPTION), *size)
        for down in range(2)
        for across in range(2)
    ]
    histograms = found.histograms()
    charts = [
        Box(
            frame.left,
            panels[-1].bottom + CAPTION + GAP + row * (CHART_HEIGHT + CAPTION + GAP),
            left + 2 * slot + GAP - frame.left,
            CHART_HEIGHT,
        )
        for row in range(1 + bool(histograms))
    ]
    sheet = Sheet(charts[0].right + BORDER + GAP, charts[-1].bottom + CAPTION)

    facts = [f"{width}x{height}", f"{counted(len(activity.times), 'frame')} at {float(info.rate):.4g} fps"]
    summary = " · ".join([*facts, f"method {settings.method}", *_changed_settings(settings)])
    sheet.text(frame.left, HEADING - BORDER - TICK, sheet.fitted(name, LARGE, charts[0].width), LARGE, True)
    sheet.text(frame.left, HEADING - TICK, sheet.fitted(summary, NORMAL, charts[0].width), NORMAL)

    _draw_frame(sheet, frame, array_of(display.of(found.frame.picture)), boxes_of(result.table), watched)
    sheet.places(frame, (height, width), places)
    sheet.caption(frame._replace(width=2 * slot), f"Frame {result.number}", f"at {_clock(result.time)}")
    background = array_of(display.of(found.background()))
    sheet.picture(panels[0], background)
    sheet.caption(panels[0], "Background")
    _draw_difference(sheet, panels[1], found.difference(), info.first)
    sheet.picture(panels[2], result.mask)
    areas = (
        f", {int(result.table[:, -1].min()):,} to {int(result.table[:, -1].max()):,} pixels"
        if len(result.table)
        else ""
    )
    sheet.caption(panels[2]._replace(width=slot), "Mask", counted(len(result.table), "object") + areas)
    _draw_heat(sheet, panels[3], background, activity)
    _draw_timeline(sheet, charts[0], activity, float(1 / info.rate))
    if histograms:
        _draw_histograms(sheet, charts[1], histograms)
    return np.asarray(sheet.image)

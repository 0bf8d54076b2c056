import numpy as np
from scipy import ndimage

from sbsdb_cli.analysis import motion, objects, overlay, passages
from sbsdb_cli.core.separation import Appearance
from sbsdb_cli.imaging.components import Components
from sbsdb_cli.settings.options import Settings
from sbsdb_cli.write import pixels
from tests.twins import any_shape, blobs, grid_shape, near, noise, twin_of


def any_boxes(random, rows, columns):
    across, down = (np.sort(random.integers(0, side + 1, (5, 2))) for side in (columns, rows))
    return np.stack([across[:, 0], down[:, 0], across[:, 1], down[:, 1]], axis=1)


@twin_of(objects.measure_runs)
def test_objects_are_the_8_connected_components_within_the_area_limits(random, dtype):
    mask = blobs(random, any_shape(random)).astype(np.uint8) * 255
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    least, most = sorted(random.integers(1, 30, 2).tolist())
    expected, kept = [], np.zeros_like(mask)
    for label in range(1, labels.max() + 1):
        y, x = np.nonzero(labels == label)
        if least <= len(x) <= most:
            expected.append((x.mean(), y.mean(), x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1, len(x)))
            kept[y, x] = 255
    table = objects.table_of(Components(objects.keep_selected(mask, Settings(min_area=least, max_area=most))))
    np.testing.assert_allclose(table, np.reshape(expected, (-1, 7)))
    np.testing.assert_array_equal(mask, kept)


@twin_of(motion.find_moving, motion.follow_motion)
def test_a_box_moves_when_enough_of_its_blocks_change(random, dtype):
    rows, columns = grid_shape(random)
    cells = noise(random, (3, rows, columns))
    anchor, limit = near(random, cells, 16), random.integers(10, 40, (rows, columns), np.uint8)
    boxes, moving = any_boxes(random, rows // 2, columns // 2), np.empty(5, bool)
    motion.find_moving(cells, anchor, limit, boxes, moving)
    change = np.abs((cells.astype(int) - anchor).reshape(3, rows // 2, 2, -1, 2).mean(axis=(2, 4)))
    changed = np.maximum((change[0] + motion.CHROMA_WEIGHT * change[1:].sum(axis=0)) / limit[::2, ::2] - 1, 0)
    parts = [changed[top:bottom, left:right] for left, top, right, bottom in boxes]
    assert moving.tolist() == [part.sum() > motion.EDGE_SHARE * np.sqrt(part.size) for part in parts]
    table, found, renewed = np.zeros((5, 7)), np.empty_like(boxes), np.empty_like(cells)
    table[:, 2:4], table[:, 4:6] = 4 * boxes[:, :2] + (7, 3), 4 * (boxes[:, 2:] - boxes[:, :2])
    motion.follow_motion(table, Appearance(cells, limit, 2, 7, 3), anchor, found, moving, renewed)
    np.testing.assert_array_equal(found, np.add(boxes, (-1, -1, 1, 1)).clip(0, (columns // 2, rows // 2) * 2))
    expected = cells.copy()
    for source, chosen in (anchor, ~moving), (cells, moving):
        for left, top, right, bottom in 2 * found[chosen]:
            expected[:, top:bottom, left:right] = source[:, top:bottom, left:right]
    np.testing.assert_array_equal(renewed, expected)


@twin_of(passages.match_objects)
def test_each_object_takes_the_nearest_passage_within_reach(random, dtype):
    (table, known), is_proven = (
        random.uniform(0, (99, 99, 1, 1, 40, 40, 9), (2, 8, 7)),
        random.random(8) < 0.5,
    )
    apart = np.abs(table[:, None, :2] - known[:, :2])
    is_near = (apart - (table[:, None, 4:6] + known[:, 4:6]) / 2).max(axis=2) <= 10 * (table[:, 6:] > 3)
    costs, chosen = np.where(is_near, apart.sum(axis=2) + 1000 * ~is_proven, np.inf), np.empty(8, int)
    passages.match_objects(table, known, is_proven, 10.0, 3.0, chosen)
    for own, index in zip(costs, chosen, strict=True):
        assert index == (own.argmin() if own.min() < np.inf else -1)
        costs[:, index] += np.inf if index >= 0 else 0


@twin_of(overlay.tint, overlay.outline)
def test_objects_are_tinted_and_boxed(random, dtype):
    step, shape = int(random.integers(1, 3)), any_shape(random)
    mask = blobs(random, shape).astype(np.uint8)
    plane = noise(random, mask[::step, ::step].shape)
    tinted = plane + overlay.TINT_EIGHTHS * (200 - plane.astype(int)) // 8
    expected = np.where(mask[::step, ::step], tinted, plane)
    overlay.tint(mask, step, 200, plane)
    boxes, line = any_boxes(random, *plane.shape), 2 // step
    for left, top, right, bottom in boxes:
        inside = expected[top:bottom, left:right].copy()
        expected[max(top - line, 0) : bottom + line, max(left - line, 0) : right + line] = 7
        expected[top:bottom, left:right] = inside
    overlay.outline(boxes * step, 2, step, 7, plane)
    np.testing.assert_array_equal(plane, expected)


@twin_of(pixels.cut_out)
def test_a_cut_out_is_opaque_on_objects_and_empty_elsewhere(random, dtype):
    shape = any_shape(random)
    mask, colours = blobs(random, shape), noise(random, (*shape, random.choice([1, 3])), dtype)
    out = np.zeros((*shape, 4), dtype)
    pixels.cut_out(colours, mask.astype(np.uint8), 99, out)
    expected = np.dstack([np.broadcast_to(colours, (*shape, 3)), np.full(shape, 99)]) * mask[..., None]
    np.testing.assert_array_equal(out, expected)

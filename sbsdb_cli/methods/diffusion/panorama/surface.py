"""What a panorama is laid out on: the middle frame's plane, or for a wide pan a cylinder round the camera."""

import numpy as np

from sbsdb_cli.core.frames import Array
from sbsdb_cli.imaging.warps import corners_of, translation

FOCAL_LENGTHS = np.geomspace(0.3, 300, 400)  # in widths of the frame
WIDEST_ON_A_PLANE = np.radians(15)  # from the middle frame's direction; beyond, its stretching would show
UPRIGHT = 0.001  # how much speaks for an axis along the middle frame's columns


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _focal_length(warps: Array, width: int) -> float:
    """In pixels: the one that makes these warps between centred frames most like turns of the camera."""

    def misfit(length: float) -> float:
        rows = _unit(warps * (length, length, 1))
        return float(np.abs(rows @ rows.swapaxes(1, 2) - np.eye(3)).sum())

    return min(FOCAL_LENGTHS * width, key=misfit)


class Surface:
    def __init__(self, poses: Array, shape: tuple[int, ...]) -> None:
        """`poses` lead to frames of this shape, in pixels, from any one picture."""
        centring = translation(*-corners_of(shape)[2] / 2)
        from_middle = poses @ np.linalg.inv(centring @ poses[len(poses) // 2])
        self._radius = radius = _focal_length(centring @ from_middle, shape[1])
        from_rays = from_middle * (radius, radius, 1)
        axes = _unit((centring @ from_rays)[:, [0, 2]])  # of each frame: to its right, and straight ahead
        self._is_round = bool(np.abs(axes[:, 1, 0]).max() > np.sin(WIDEST_ON_A_PLANE))
        if self._is_round:
            sideways = axes[:, 0].T @ axes[:, 0] / len(axes) + UPRIGHT * np.diag([1, 0, 1])
            down = np.linalg.eigh(sideways)[1][:, 0]
            down *= np.sign(down[1])
            right = _unit(np.cross(down, (0, 0, 1)))
            from_rays = from_rays @ np.column_stack([right, down, np.cross(right, down)])
        self._from_rays = from_rays
        self.outlines = self._outlines(shape)  # for each frame, points round it

    def _outlines(self, shape: tuple[int, ...]) -> Array:
        corners = corners_of(shape)
        points = np.vstack([corners, (corners + np.roll(corners, 1, axis=0)) / 2])
        rays = np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(self._from_rays).swapaxes(1, 2)
        x, y, z = np.moveaxis(rays, 2, 0)
        if not self._is_round:
            return self._radius * np.dstack([x, y]) / np.maximum(z, np.finfo(np.float32).eps)[..., None]
        angles = np.unwrap(np.arctan2(x, z).ravel()).reshape(x.shape)
        return self._radius * np.dstack([angles, y / np.hypot(x, z)])

    def warps_at(self, x: float, y: float) -> Array:
        """To each frame, from pixels counted from this point of the surface. Right only near its column."""
        angle = x / self._radius
        sine, cosine = (np.sin(angle), np.cos(angle)) if self._is_round else (angle, 1)
        along = (cosine, 0, -sine) if self._is_round else (1, 0, 0)
        return self._from_rays @ np.column_stack(
            [along, (0, 1, 0), (sine * self._radius, y, cosine * self._radius)]
        )

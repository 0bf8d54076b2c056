"""Diffusion Bases: dimensionality reduction by a random walk between the coordinates of a data set."""

import math
from numbers import Integral
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from sbsdb_cli.core.choices import Basis
from sbsdb_cli.core.errors import SettingsError
from sbsdb_cli.core.frames import Array
from sbsdb_cli.core.sliding import affinities


class Reduction(NamedTuple):
    projections: Array  # (points, η)
    basis: Array  # (coordinates, η), a unit vector in each column
    eigenvalues: Array  # (η,), descending from 1


def median_epsilon(distances: Array) -> float:
    """The median of the non-zero squared distances. If there are none, every ε gives the same kernel."""
    apart = distances[distances > 0]
    return float(np.median(apart)) if apart.size else 1.0


def first_vector(degrees: Array, basis: Basis) -> Array:
    """The first basis vector, scaled to sum to 1. It needs no eigensolver."""
    vector = np.sqrt(degrees) if basis == "orthonormal" else np.ones_like(degrees)
    return vector / vector.sum()


def diffusion_bases(
    data: ArrayLike, eta: int = 1, *, epsilon: float | None = None, basis: Basis = "orthonormal"
) -> Reduction:
    """Project each point on the first `eta` vectors of the diffusion basis.

    `data` is (points, coordinates); for video, pixels by frames. The kernel between two coordinates is
    exp(-squared distance / `epsilon`), and `epsilon` defaults to the median non-zero squared distance.
    With W the kernel and D its row sums, the "orthonormal" basis holds the eigenvectors of D^-½ W D^-½, and
    the "right" basis the right eigenvectors of D⁻¹ W. Each vector's largest entry is positive.

    Dushnik, Schclar, Averbuch and Saabni, IJCCI 2020.

    >>> projections, basis, eigenvalues = diffusion_bases([[1, 1, 9], [2, 2, 0]], eta=2)
    >>> projections.shape, basis.shape, eigenvalues.round(3).tolist()
    ((2, 2), (3, 2), [1.0, 0.421])
    """
    from scipy.linalg import eigh  # slow to import, and the video methods need only `first_vector`
    from scipy.spatial.distance import pdist, squareform

    points = np.asarray(data, np.float64)
    if points.ndim != 2 or not points.size or not np.isfinite(points).all():
        raise SettingsError("data must be a (points, coordinates) array of finite numbers")
    count = points.shape[1]
    if not isinstance(eta, Integral) or not 1 <= eta <= count:
        raise SettingsError(f"eta must be a whole number from 1 to {count}, the number of coordinates")
    if epsilon is not None and not 0 < epsilon < math.inf:
        raise SettingsError("epsilon must be above 0")
    if basis not in get_args(Basis):
        raise SettingsError(f"basis must be one of {', '.join(get_args(Basis))}")

    distances = squareform(pdist(np.ascontiguousarray(points.T), "sqeuclidean"))
    weights = affinities(distances, epsilon or median_epsilon(distances))
    roots = np.sqrt(weights.sum(axis=1))
    # Where the walk falls apart, the eigenvalue 1 repeats. Lifting the known vector keeps it first.
    known = roots / np.linalg.norm(roots)
    lifted = weights / np.outer(roots, roots) + np.outer(known, known)
    eigenvalues, vectors = (found[..., ::-1][..., :eta] for found in eigh(lifted))
    eigenvalues[0] -= 1
    if basis == "right":
        vectors = vectors / roots[:, None]
    vectors = vectors / np.linalg.norm(vectors, axis=0)
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(eta)])
    return Reduction(points @ vectors, vectors, eigenvalues)

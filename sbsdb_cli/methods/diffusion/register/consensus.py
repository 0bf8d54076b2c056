"""The small warp that most matches agree on."""

import math

import numpy as np

from sbsdb_cli.compiled.kernels import helper, kernel
from sbsdb_cli.core.frames import Array
from sbsdb_cli.methods.diffusion.register.matching import DX, DY, WEIGHT, XX, XY, YY, X, Y
from sbsdb_cli.methods.diffusion.register.parameters import STIFFNESS, TOLERANCE, TRUST

# A warp near the identity is the sum of these, each in pixels at the picture's corners.
ACROSS, DOWN, ZOOM, ROLL, STRETCH, SHEAR, TILT_X, TILT_Y, TERMS = range(9)
PRIOR = STIFFNESS * np.array([0.01, 0.01, 0.1, 0.1, 1, 1, 1, 1])
GUESSES, ROUNDS = 32, 4
GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, so no dice are needed


@helper
def _agreement(match: Array, terms: Array, centre: tuple[float, float, float]) -> float:
    """The match's weight, falling to 0 as it strays from the warp: Tukey's biweight."""
    x, y = (match[X] - centre[0]) / centre[2], (match[Y] - centre[1]) / centre[2]
    scale = terms[ZOOM] - terms[TILT_X] * x - terms[TILT_Y] * y
    dx = terms[ACROSS] + (scale + terms[STRETCH]) * x + (terms[SHEAR] - terms[ROLL]) * y - match[DX]
    dy = terms[DOWN] + (terms[SHEAR] + terms[ROLL]) * x + (scale - terms[STRETCH]) * y - match[DY]
    error = match[XX] * dx * dx + 2 * match[XY] * dx * dy + match[YY] * dy * dy
    return match[WEIGHT] * max(1 - error / TOLERANCE**2, 0.0) ** 2


@helper
def _support(matches: Array, terms: Array, centre: tuple[float, float, float]) -> float:
    support = 0.0
    for index in range(len(matches)):
        support += _agreement(matches[index], terms, centre)
    return support


@helper
def _guess(matches: Array, number: int, centre: tuple[float, float, float], terms: Array) -> None:
    """The move of one match, or for odd numbers the move, zoom and roll of two."""
    one = matches[int(number * GOLDEN % 1 * len(matches))]
    other = matches[int(number * number * GOLDEN**2 % 1 * len(matches))]
    apart = complex(other[X] - one[X], other[Y] - one[Y]) / centre[2]
    turn = complex(other[DX] - one[DX], other[DY] - one[DY]) / apart if number % 2 and apart != 0 else 0j
    move = complex(one[DX], one[DY]) - turn * complex(one[X] - centre[0], one[Y] - centre[1]) / centre[2]
    terms[ACROSS], terms[DOWN], terms[ZOOM], terms[ROLL] = move.real, move.imag, turn.real, turn.imag


@helper
def _add_equations(match: Array, weight: float, centre: tuple[float, float, float], system: Array) -> None:
    x, y = (match[X] - centre[0]) / centre[2], (match[Y] - centre[1]) / centre[2]
    across = 1.0, 0.0, x, -y, x, y, -x * x, -x * y, match[DX]
    down = 0.0, 1.0, y, x, -y, x, -x * y, -y * y, match[DY]
    for row in range(TERMS):
        by_x = weight * (match[XX] * across[row] + match[XY] * down[row])
        by_y = weight * (match[XY] * across[row] + match[YY] * down[row])
        for column in range(TERMS + 1):
            system[row, column] += by_x * across[column] + by_y * down[column]


@helper
def _solve(system: Array, terms: Array) -> None:
    """By Gauss and Jordan. It is positive definite, so any pivot will do."""
    for pivot in range(TERMS):
        for row in range(TERMS):
            factor = system[row, pivot] / system[pivot, pivot] * (row != pivot)
            for column in range(pivot, TERMS + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(TERMS):
        terms[row] = system[row, TERMS] / system[row, row]


@kernel
def fit_terms(matches: Array, centre: tuple[float, float, float], systems: Array, guesses: Array) -> float:
    """Refine the best of some guesses by reweighted least squares, into the first of the zeroed `guesses`,
    (GUESSES, TERMS). `centre` is x, y and the distance to a corner; `systems` is zeros of (ROUNDS, TERMS,
    TERMS + 1). Returns the weight of the matches that agree."""
    terms = guesses[0]
    most = TRUST * _support(matches, terms, centre)
    for number in range(1, GUESSES if len(matches) else 0):
        _guess(matches, number, centre, guesses[number])
        support = _support(matches, guesses[number], centre)
        if support > most:
            most = support
            for term in range(TERMS):
                terms[term] = guesses[number, term]
    for system in systems:
        for row in range(TERMS):
            system[row, row] = PRIOR[row]
        for index in range(len(matches)):
            weight = _agreement(matches[index], terms, centre)
            if weight > 0:
                _add_equations(matches[index], weight, centre, system)
        _solve(system, terms)
    return _support(matches, terms, centre)


def consensus(matches: Array, shape: tuple[int, ...]) -> tuple[Array, float]:
    """The warp, and the weight of the matches that agree with it."""
    x, y = (shape[1] - 1) / 2, (shape[0] - 1) / 2
    radius, guesses = max(math.hypot(x, y), 1), np.zeros((GUESSES, TERMS))
    support = fit_terms(matches, (x, y, radius), np.zeros((ROUNDS, TERMS, TERMS + 1)), guesses)
    across, down, zoom, roll, stretch, shear, tilt_x, tilt_y = (guesses[0] / radius).tolist()
    centred = [[1 + zoom + stretch, shear - roll, across], [shear + roll, 1 + zoom - stretch, down]]
    outward = np.array([[radius, 0, x], [0, radius, y], [0, 0, 1]])
    inward = np.array([[1 / radius, 0, -x / radius], [0, 1 / radius, -y / radius], [0, 0, 1]])
    return outward @ np.array([*centred, [tilt_x, tilt_y, 1]]) @ inward, support

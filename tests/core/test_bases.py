import numpy as np
import pytest

from sbsdb_cli import SbsdbError, diffusion_bases

DATA = np.random.default_rng(0).normal(size=(40, 7))


def kernel_of(data, epsilon):
    return np.exp(-np.square(data[:, :, None] - data[:, None]).sum(axis=0) / epsilon)


@pytest.mark.parametrize("eta", [1, 3, 7])
def test_the_right_basis_holds_the_leading_eigenvectors_of_the_markov_matrix(eta):
    weights = kernel_of(DATA, 60)
    markov = weights / weights.sum(axis=1, keepdims=True)
    projections, basis, eigenvalues = diffusion_bases(DATA, eta, epsilon=60, basis="right")
    np.testing.assert_allclose(eigenvalues, np.sort(np.linalg.eigvals(markov).real)[::-1][:eta])
    np.testing.assert_allclose(markov @ basis, basis * eigenvalues, atol=1e-12)
    np.testing.assert_allclose(projections, DATA @ basis)
    np.testing.assert_allclose(basis[:, 0], 7**-0.5)


def test_the_default_basis_is_orthonormal_and_starts_with_the_root_of_the_degrees():
    roots = np.sqrt(kernel_of(DATA, 60).sum(axis=1))
    _, basis, _ = diffusion_bases(DATA, 7, epsilon=60)
    np.testing.assert_allclose(basis.T @ basis, np.eye(7), atol=1e-12)
    np.testing.assert_allclose(basis[:, 0], roots / np.linalg.norm(roots))


def test_two_coordinates_have_a_known_spectrum():
    affinity = np.exp(-1)  # by default ε is their own distance
    np.testing.assert_allclose(
        diffusion_bases([[0, 3], [1, 5]], 2).eigenvalues, [1, (1 - affinity) / (1 + affinity)]
    )


@pytest.mark.parametrize(("data", "epsilon"), [(np.ones((5, 4)), None), (DATA, 1e-300), (DATA[:, :1], None)])
def test_degenerate_kernels_give_the_even_vector(data, epsilon):
    _, basis, eigenvalues = diffusion_bases(data, epsilon=epsilon)
    np.testing.assert_allclose(basis, data.shape[1] ** -0.5)
    np.testing.assert_allclose(eigenvalues, 1)


@pytest.mark.parametrize(
    "arguments",
    [{"data": [1, 2]}, {"data": [[np.nan, 1]]}, {"eta": 0}, {"eta": 8}, {"epsilon": 0}, {"basis": "left"}],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(SbsdbError, match=next(iter(arguments))):
        diffusion_bases(**{"data": DATA, **arguments})

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.metrics import pairwise
from threadpoolctl import threadpool_limits

from heurika.surrogates.solvers import kernels
from heurika.surrogates.solvers.kernels import Kernel

PEERS = {
    "gaussian": lambda X, Z, sigma: RBF(sigma)(X, Z),
    "laplacian": lambda X, Z, sigma: pairwise.laplacian_kernel(X / sigma, Z / sigma, gamma=1),
    "sigmoid": lambda X, Z, sigma: pairwise.sigmoid_kernel(X / sigma, Z / sigma, 1, 0),
    "polynomial": lambda X, Z, sigma: pairwise.polynomial_kernel(X, Z, 3, 1, 1),
    "linear": lambda X, Z, sigma: pairwise.linear_kernel(X, Z),
    "matern12": lambda X, Z, sigma: Matern(sigma, nu=0.5)(X, Z),
    "matern32": lambda X, Z, sigma: Matern(sigma, nu=1.5)(X, Z),
    "matern52": lambda X, Z, sigma: Matern(sigma, nu=2.5)(X, Z),
}


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("descriptors", [3, 50])
@pytest.mark.parametrize("compiled_from", [0, 1000])
def test_kernels_equal_scikit_learns_in_any_way(name, descriptors, compiled_from, monkeypatch):
    monkeypatch.setattr(kernels, "MANY_PAIRS", compiled_from)
    monkeypatch.setattr(kernels, "TILE", 20)
    rng = np.random.default_rng(0)
    X, Z = rng.normal(size=(9, descriptors)), rng.normal(size=(7, descriptors))
    X[1] = Z[3] = X[0]
    sigma = rng.uniform(0.5, 2, descriptors) * descriptors
    kernel, peer = Kernel(name, sigma), PEERS[name]
    assert kernel.matrix(X, Z) == pytest.approx(peer(X, Z, sigma), rel=1e-10)
    assert kernel.gram(X) == pytest.approx(peer(X, X, sigma), rel=1e-10)
    assert kernel.expand(X, Z, Z[:, 0]) == pytest.approx(peer(X, Z, sigma) @ Z[:, 0])


def test_many_descriptors_far_from_the_origin_keep_their_distances():
    X = np.random.default_rng(0).normal(size=(6, 50))
    assert Kernel("gaussian", 7.0).gram(X + 1e7) == pytest.approx(RBF(7.0)(X))


@pytest.mark.parametrize("name", kernels.RADIAL)
def test_a_compiled_kernel_vanishes_far_away(name):
    far = np.array([[1e12], [1e200]])
    assert Kernel(name, compiled=True).matrix(far, np.zeros((1, 1))) == pytest.approx(0)


def test_many_pairs_give_the_same_digits_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(kernels, "MANY_PAIRS", 0)
    monkeypatch.setattr(kernels, "BLOCK", 50)
    X, Z = np.split(np.random.default_rng(0).normal(size=(130, 3)), [100])
    found = []
    for threads in (1, 3):
        monkeypatch.setattr(kernels, "_threads", lambda threads=threads: threads)
        sums = Kernel("gaussian").expand(X, Z, Z[:, 0])
        found.append(np.column_stack([sums, *kernels.nearest(Z, X, 1)]))
    distances = pairwise.euclidean_distances(X, Z)
    expected = [RBF()(X, Z) @ Z[:, 0], distances.min(axis=1), distances.argmin(axis=1)]
    assert found[0].tolist() == found[1].tolist()
    assert found[0] == pytest.approx(np.column_stack(expected))


def test_a_limit_on_blas_is_a_limit_on_threads():
    with threadpool_limits(3):
        assert kernels._threads() > 1
        with threadpool_limits(1, "blas"):
            assert kernels._threads() == 1

import numpy as np

from heurika.optimizers.operators.genes import BITS, GrayBits, GrayCodes

CODES = GrayCodes(slice(None))


def test_genes_are_the_reflected_binary_code():
    points = np.arange(8)[:, None] * 2 / (2**BITS - 1) - 1
    assert CODES.read(points).ravel().tolist() == [0, 1, 3, 2, 6, 7, 5, 4]


def test_genes_decode_to_within_a_millionth_of_the_range_and_reach_both_ends():
    points = np.r_[-1, 1, np.random.default_rng(0).uniform(-1, 1, 1000)][:, None]
    CODES.write(decoded := np.empty_like(points), CODES.read(points))
    assert np.abs(decoded - points).max() < 1e-6
    assert decoded[:2, 0].tolist() == [-1, 1]


def test_bits_come_highest_first_and_are_written_back_to_their_columns():
    codec, points = GrayBits(np.array([0, 2])), np.array([[1.0, 0.3, -1.0]])
    bits = codec.read(points)
    assert bits.astype(int).tolist() == [[1] + [0] * 39]
    codec.write(points, np.roll(bits, 20))
    assert points.tolist() == [[-1, 0.3, 1]]

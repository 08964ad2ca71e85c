import numpy as np

from w2v_gensim.vectors import KeyedVectors


def make_vectors(keys, cls=KeyedVectors, size=4):
    """Return an instance of `cls` with a seeded random vector for each key."""
    return fill_vectors(cls, keys, np.random.default_rng(0).normal(size=(len(keys), size)))


def fill_vectors(cls, keys, vectors):
    kv = cls(np.shape(vectors)[1])
    kv.add_vectors(keys, np.asarray(vectors))
    return kv


def assert_same_vectors(actual, expected):
    assert actual.index_to_key == expected.index_to_key
    assert actual.key_to_index == expected.key_to_index
    np.testing.assert_array_equal(actual.vectors, expected.vectors, strict=True)

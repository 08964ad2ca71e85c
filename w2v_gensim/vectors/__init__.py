"""Trained vectors: lookup, search, evaluation and file formats."""

from .keyed_vectors import KeyedVectors
from .similarity import CosineSimilarity

__all__ = ["CosineSimilarity", "KeyedVectors"]

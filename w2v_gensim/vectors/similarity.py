"""Batched nearest-neighbor queries by cosine."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from ..errors import Argument, InvalidValueError
from .arrays import Array, copy_matrix
from .keys import VocabularyRestriction, key_list, make_unknown_key_error, select_rows
from .search import find_nearest


class CosineSimilarity:
    """Finds the nearest words in a normalized copy of an embedding matrix.

    A zero row has cosine 0 with every word.

    Args:
        word_embedding: An array, a tensor or an `nn.Embedding` with one row per word, normalized
            or not.
        idx_to_word_dict: The word of each row, as a mapping or a sequence.
        word_to_idx_dict: The row of each word.

    Raises:
        ValueError: The matrix is not finite, or a mapping does not match its rows.
    """

    def __init__(
        self,
        word_embedding: Any,
        idx_to_word_dict: Mapping[int, Any] | Sequence[Any],
        word_to_idx_dict: Mapping[Any, int],
    ) -> None:
        matrix = copy_matrix(word_embedding)
        # In float64, the square of any float32 neither overflows nor underflows.
        norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))[:, None]
        if not np.isfinite(norms).all():
            row = np.flatnonzero(~np.isfinite(norms))[0]
            raise InvalidValueError(
                f"Row {row} of ", Argument("word_embedding"), " contains NaN or infinity."
            )
        self._unit_vectors = np.divide(matrix, norms, out=matrix, where=norms > 0)
        try:
            self._words = [idx_to_word_dict[row] for row in range(len(matrix))]
        except LookupError:
            self._words = []
        if not len(self._words) == len(idx_to_word_dict) == len(matrix):
            raise InvalidValueError(
                Argument("idx_to_word_dict"),
                f" must have a word for each of the rows 0 to {len(matrix) - 1}, and no others. "
                "Check the order of the arguments, and that the matrix has one row per word.",
            )
        self._word_to_row = dict(word_to_idx_dict)
        if not all(0 <= row < len(matrix) for row in self._word_to_row.values()):
            raise InvalidValueError(
                Argument("word_to_idx_dict"), f" must map words to rows 0 to {len(matrix) - 1}."
            )

    @classmethod
    def from_keyed_vectors(cls, kv: Any) -> Self:
        """Return an instance for `kv`, which is this package's `KeyedVectors` or gensim's."""
        return cls(kv.vectors, kv.index_to_key, kv.key_to_index)

    def get_synonym(
        self, word: Any, topK: int = 10, restrict_vocab: VocabularyRestriction = None
    ) -> list[tuple[Any, float]]:
        """Return the result of `get_synonyms` for one `word`."""
        return self.get_synonyms([word], topK, restrict_vocab)[0]

    def get_synonyms(
        self, words: Iterable[Any], topK: int = 10, restrict_vocab: VocabularyRestriction = None
    ) -> list[list[tuple[Any, float]]]:
        """Find the nearest words of many words in one pass over the matrix.

        Args:
            words: The query words.
            topK: The number of results for each.
            restrict_vocab: The number of leading rows to search, or a collection of words to
                search, of which unknown ones are ignored.

        Returns:
            For each query, `(word, cosine)` pairs in descending order. They include the query
            word if it is searched.

        Raises:
            KeyError: A query word is unknown.
            ValueError: `topK` is not a positive integer.
        """
        if not isinstance(topK, Integral) or topK < 1:
            raise InvalidValueError(Argument("topK", topK), " is not a positive integer.")
        try:
            query_rows = [self._word_to_row[word] for word in key_list(words)]
        except KeyError as error:
            raise make_unknown_key_error(error.args[0]) from None
        searched = select_rows(restrict_vocab, self._get_indices)
        vectors = self._unit_vectors
        rows, cosines = find_nearest(vectors[searched], vectors[query_rows], topK)
        if not isinstance(searched, slice):
            rows = searched[rows]
        return [
            list(zip(map(self._words.__getitem__, best), scores, strict=True))
            for best, scores in zip(rows.tolist(), cosines.clip(-1, 1).tolist(), strict=True)
        ]

    def _get_indices(self, words: list[Any]) -> Array:
        return np.array([self._word_to_row.get(word, -1) for word in words], np.intp)

"""The similarity queries and mean vectors of `KeyedVectors`."""

from collections.abc import Iterable
from itertools import batched, chain
from numbers import Integral
from typing import Any

import numpy as np
from gensim import matutils
from gensim.models import keyedvectors
from scipy.sparse import csr_array

from ..errors import Argument, InvalidTypeError, InvalidValueError
from ..storage import Location
from .analogies import evaluate_analogies
from .arrays import Array, divide_by_norms
from .base import BaseKeyedVectors
from .keys import INTEGER_TYPES, VocabularyRestriction, key_list, select_rows

_KEY_TYPES = (str, *INTEGER_TYPES)
_BATCH_DOCUMENTS = 1024
# Above this share of the rows, scoring all rows is faster than gathering the selected ones.
_MAX_GATHERED_SHARE = 0.25


class QueryMixin(BaseKeyedVectors):
    """Queries that can run while another thread trains, and give no NaN for a zero vector."""

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: VocabularyRestriction = None,
        indexer: Any = None,
    ) -> Any:
        """Return the keys with the highest cosine to a combination of keys and vectors.

        Args:
            positive: A key or vector to add, or a list of keys, vectors and (key, weight) pairs.
            negative: The same, to subtract.
            topn: The number of results, or None for the cosine of every searched row.
            clip_start: The first row to search.
            clip_end: The row before which the search ends.
            restrict_vocab: The number of leading rows to search, or a collection of keys to
                search, of which unknown ones are ignored. It overrides the clip arguments.
            indexer: An approximate index, such as gensim's `AnnoyIndexer`, to search instead.

        Returns:
            `(key, cosine)` pairs in descending order, without the query's keys and zero vectors.
            With `topn=None`, an array in row order, in which a zero vector has cosine 0.

        Raises:
            KeyError: A key of the query is unknown.
            ValueError: The query is empty, or `indexer` is combined with a collection of keys.
        """
        if isinstance(topn, Integral) and topn < 1:
            return []
        weighted_terms = [
            (term, sign) if isinstance(term, (*_KEY_TYPES, np.ndarray)) else term
            for terms, sign in ((positive, 1.0), (negative, -1.0))
            for term in keyedvectors._ensure_list(terms)
        ]
        terms = [term[0] for term in weighted_terms]
        weights = np.array([term[1] for term in weighted_terms], np.float64)
        query = self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False)
        rows = select_rows(restrict_vocab, self._get_indices)
        if isinstance(rows, slice) and not restrict_vocab:
            rows = slice(clip_start, clip_end or None)
        if indexer is None or topn is None:
            return self._rank(self._compute_cosines(query, rows), rows, terms, topn)
        if not isinstance(rows, slice):
            raise InvalidValueError(
                *(Argument("indexer"), " searches every key, so ", Argument("restrict_vocab")),
                " cannot be a collection of keys.",
            )
        return indexer.most_similar(query, topn)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: VocabularyRestriction = None,
    ) -> Any:
        """Return the best keys by Levy and Goldberg's multiplicative objective, 3CosMul.

        Args:
            positive: The keys or vectors whose similarities are multiplied.
            negative: The keys or vectors whose similarities divide that product.
            topn: The number of results, or None for the score of every searched row.
            restrict_vocab: As in `most_similar`.

        Returns:
            `(key, score)` pairs or an array, as from `most_similar`.

        Raises:
            KeyError: A key of the query is unknown.
            ValueError: `positive` is empty.
        """
        if isinstance(topn, Integral) and topn < 1:
            return []
        positive, negative = (keyedvectors._ensure_list(terms) for terms in (positive, negative))
        if not len(positive):
            raise InvalidValueError(
                "cannot compute similarity with no input in ", Argument("positive"), "."
            )
        rows = select_rows(restrict_vocab, self._get_indices)

        def multiply_similarities(terms: Iterable[Any]) -> Any:
            queries = [self.get_vector(t, True) if isinstance(t, _KEY_TYPES) else t for t in terms]
            return np.prod([(1 + self._compute_cosines(q, rows)) / 2 for q in queries], axis=0)

        scores = multiply_similarities(positive) / (multiply_similarities(negative) + 1e-6)
        return self._rank(scores, rows, [*positive, *negative], topn)

    def _compute_cosines(self, query: Array, rows: slice | Array) -> Array:
        """Return the cosines of `rows` with a unit vector, and NaN for zero rows."""
        vectors, norms = self.vectors, self._get_norms()[rows]
        if isinstance(rows, slice) or len(rows) <= _MAX_GATHERED_SHARE * len(vectors):
            products = np.dot(vectors[rows], query)
        else:
            products = np.dot(vectors, query)[rows]
        with np.errstate(invalid="ignore", divide="ignore"):
            cosines = products / norms
        cosines[norms == 0] = np.nan
        return cosines

    def _rank(self, scores: Array, rows: slice | Array, terms: list[Any], topn: int | None) -> Any:
        """Return the `topn` best (key, score) pairs of `rows`, without the keys among `terms`."""
        if topn is None:
            return np.where(np.isnan(scores), 0, scores)
        excluded = {self.get_index(term) for term in terms if isinstance(term, _KEY_TYPES)}
        row_at = range(len(self))[rows] if isinstance(rows, slice) else rows
        best = matutils.argsort(scores, topn + len(excluded), reverse=True)  # NaN sorts last.
        best = best[~np.isnan(scores[best])]
        return [
            (self.index_to_key[row_at[position]], score)
            for position, score in zip(best.tolist(), scores[best].tolist(), strict=True)
            if row_at[position] not in excluded
        ][:topn]

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Array:
        """Return the cosine of `vector_1` with each row of `vectors_all`; 0 for a zero vector."""
        norms = np.linalg.norm(vector_1) * np.linalg.norm(vectors_all, axis=1)
        return divide_by_norms(np.dot(vectors_all, vector_1), norms)

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Array:
        """Return the weighted mean of the vectors of `keys`.

        Args:
            keys: A list of keys and vectors.
            weights: One weight for each, or None for equal weights.
            pre_normalize: Whether to scale each key's vector to unit length first.
            post_normalize: Whether to scale the mean to unit length.
            ignore_missing: Whether to skip unknown keys.

        Raises:
            KeyError: A key is unknown, and `ignore_missing` is false.
            ValueError: `keys` is empty, or `weights` has another length.
        """
        if not len(keys):
            raise InvalidValueError("cannot compute mean with no input")
        if weights is not None and len(weights) != len(keys):
            raise InvalidValueError(
                Argument("weights"), f" has {len(weights)} elements for {len(keys)} keys."
            )
        if not ignore_missing:
            for key in keys:
                if not isinstance(key, np.ndarray):
                    self.get_index(key)  # Its error says what to check.
        return super().get_mean_vector(keys, weights, pre_normalize, post_normalize, ignore_missing)

    def get_mean_vectors(
        self,
        documents: Iterable[Iterable[Any]],
        pre_normalize: bool = True,
        post_normalize: bool = False,
    ) -> Array:
        """Return `get_mean_vector` for each document, computed in batches.

        Args:
            documents: Any iterable of token lists. It is read once. Unknown tokens are skipped.
            pre_normalize: Whether to scale each token's vector to unit length first.
            post_normalize: Whether to scale each mean to unit length.

        Returns:
            A [documents, vector_size] array. A document without known tokens gives zeros.

        Raises:
            TypeError: A document is a string, or is not iterable.
        """
        # SciPy would convert a half-precision matrix again for every batch.
        vectors = np.ascontiguousarray(self.vectors, np.result_type(self.vectors, np.float32))
        norms = self._get_norms() if pre_normalize else None
        results = [np.empty((0, vectors.shape[1]), self.vectors.dtype)]
        for batch in batched(_iter_token_lists(documents), _BATCH_DOCUMENTS):
            rows = self._get_indices(list(chain.from_iterable(batch)))
            known_positions = np.flatnonzero(rows >= 0)
            rows = rows[known_positions]
            offsets = np.searchsorted(known_positions, np.cumsum([0, *map(len, batch)]))
            weights: Array = np.ones(len(rows), vectors.dtype)
            if norms is not None:
                weights = divide_by_norms(weights, norms[rows].astype(vectors.dtype))
            means = csr_array((weights, rows, offsets), (len(batch), len(vectors))) @ vectors
            means /= np.diff(offsets).clip(min=1).astype(means.dtype)[:, None]
            if post_normalize:
                means = divide_by_norms(means, np.linalg.norm(means, axis=1, keepdims=True))
            results.append(means)
        return np.concatenate(results, dtype=self.vectors.dtype)

    def evaluate_word_analogies(
        self,
        analogies: Location,
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        """Answer a file of analogies in one batched search.

        Args:
            analogies: A file with four words on each line, in sections that start with `: name`.
                Other lines are skipped with a warning.
            restrict_vocab: The number of leading rows that count as known.
            case_insensitive: Whether to compare words in upper case.
            dummy4unknown: Whether a question with an unknown word is incorrect, not skipped.
            similarity_function: Ignored, as in gensim.

        Returns:
            The accuracy, and for each section and the total a dictionary with the keys `section`,
            `correct` and `incorrect`.

        Raises:
            ValueError: The file is not UTF-8, or has no section or no analogy.
            OSError: The file cannot be read.
        """
        normalize = str.upper if case_insensitive else str
        result = evaluate_analogies(self, analogies, restrict_vocab, normalize, dummy4unknown)
        return result.accuracy, result.sections


def _iter_token_lists(documents: Iterable[Iterable[Any]]) -> Iterable[list[Any]]:
    """Yield a copy of each document: a generator may reuse one list."""
    for index, document in enumerate(documents):
        try:
            yield document.copy() if type(document) is list else key_list(document)
        except InvalidTypeError as error:
            raise InvalidTypeError(
                f"Element {index} of ", Argument("documents"), f" is invalid. {error}"
            ) from None

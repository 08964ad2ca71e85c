"""The public `KeyedVectors` class, and its conversions to torch and to a static embedding."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np

from ..errors import Argument, InvalidTypeError, InvalidValueError
from ..storage import SaveLoadMixin
from .arrays import copy_matrix
from .keys import INTEGER_TYPES, find_duplicates, key_list, make_unknown_key_error
from .queries import QueryMixin
from .word2vec_format import Word2VecFormatMixin

if TYPE_CHECKING:
    import torch

MissingPolicy = Literal["error", "zeros", "mean", "random"]


class KeyedVectors(SaveLoadMixin, QueryMixin, Word2VecFormatMixin):
    """Vectors indexed by word: a subclass of gensim's `KeyedVectors`, with all of its queries.

    Once any key is an integer, an integer always means that key. Among other keys it is a row
    index, as in gensim.

    Args:
        vector_size: The number of dimensions.
        count: The number of rows to preallocate for `add_vector`.
        dtype: The dtype of the vectors.
        mapfile_path: Ignored, as in gensim.
    """

    @classmethod
    def from_torch(cls, weight: Any, words: Iterable[Any]) -> Self:
        """Return a float32 copy of an embedding matrix.

        Args:
            weight: A tensor, an array or an `nn.Embedding`, of any dtype and device.
            words: The key of each row, in row order.

        Raises:
            TypeError: `words` is a string, a set or a mapping.
            ValueError: `weight` is no matrix, or `words` has duplicates or another length.
        """
        if isinstance(words, Mapping | set | frozenset):
            raise InvalidTypeError(
                Argument("words"), f" must be a list in row order, not a {type(words).__name__}."
            )
        keys, vectors = key_list(words), copy_matrix(weight)
        if len(keys) != len(vectors):
            raise InvalidValueError(
                Argument("words"), f" has {len(keys)} words for {len(vectors)} rows."
            )
        if duplicates := find_duplicates(keys):
            raise InvalidValueError(
                f"{duplicates[0]!r} is in ", Argument("words"), " more than once."
            )
        return cls._from_rows(keys, vectors)

    def to_torch(
        self,
        words: Iterable[Any] | None = None,
        missing: MissingPolicy = "error",
        padding_idx: int | None = None,
    ) -> "torch.nn.Embedding":
        """Return a trainable `nn.Embedding` with a copy of the vectors of a vocabulary.

        Args:
            words: The key of each row, or a mapping from keys to the rows 0 to n - 1. None selects
                all keys.
            missing: The row for an unknown key, such as `"<unk>"`: `"error"` raises, `"zeros"` is
                zero, `"mean"` is the mean of all vectors, and `"random"` is drawn by torch's
                global generator from a normal distribution with their mean and deviation.
            padding_idx: The row that gets no gradient. It is zero if its key is unknown.

        Raises:
            KeyError: A key is unknown, and `missing` is `"error"`.
            ValueError: `missing` or `padding_idx` is invalid.
        """
        import torch

        if missing not in get_args(MissingPolicy):
            raise InvalidValueError(
                Argument("missing", missing), f" is not one of {get_args(MissingPolicy)}."
            )
        keys = self.index_to_key if words is None else _order_by_row(words)
        rows = np.arange(len(keys)) if words is None else self._get_indices(keys)
        is_missing = rows < 0
        weight = np.zeros((len(keys), self.vector_size), np.float32)
        weight[~is_missing] = self.vectors[rows[~is_missing]]
        if padding_idx is not None:
            if not (
                isinstance(padding_idx, INTEGER_TYPES) and -len(keys) <= padding_idx < len(keys)
            ):
                raise InvalidValueError(
                    Argument("padding_idx", padding_idx), f" is not an index of {len(keys)} rows."
                )
            is_missing[padding_idx] = False
        if is_missing.any() and missing != "zeros":
            if missing == "error":
                raise make_unknown_key_error(keys[is_missing.argmax()])
            weight[is_missing] = self.vectors.mean(axis=0, dtype=np.float64)
            if missing == "random":
                noise = torch.randn(int(is_missing.sum()), self.vector_size, device="cpu").numpy()
                weight[is_missing] += noise * self.vectors.std(axis=0, dtype=np.float32)
        return torch.nn.Embedding.from_pretrained(
            torch.from_numpy(weight), freeze=False, padding_idx=padding_idx
        )

    def save_static_embedding(self, directory: str | os.PathLike[str]) -> list[Any]:
        """Write a text embedding model that model2vec and sentence-transformers load.

        Its tokenizer splits as `w2v_gensim.tokenize` does. A text's embedding has the direction
        of the mean of its known words' unnormalized vectors.

        Args:
            directory: The output directory. It is created if it does not exist.

        Returns:
            The keys that were omitted because the tokenizer never produces them, such as
            `"Paris"` and `"new_york"`. A warning that counts them is logged.

        Raises:
            ImportError: The `export` extra is not installed.
            ValueError: The tokenizer produces none of the keys.
            OSError: A file cannot be written.
        """
        from .static_embedding import save_static_embedding

        return save_static_embedding(self.index_to_key, self.vectors, directory)


def _order_by_row(words: Iterable[Any]) -> list[Any]:
    """Return the keys of a mapping to row indices in row order, and any others as iterated."""
    if isinstance(words, Mapping):
        key_at = {row: key for key, row in words.items() if isinstance(row, INTEGER_TYPES)}
        if key_at.keys() == set(range(len(words))):
            return [key_at[row] for row in range(len(words))]
    return key_list(words)

"""Key lookup, cached norms and updates: the state that the rest of `KeyedVectors` builds on."""

from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from gensim.models import keyedvectors

from ..errors import InvalidValueError
from .arrays import Array, divide_by_norms
from .keys import INTEGER_TYPES, key_list, make_unknown_key_error


class _KeyTypeCache(NamedTuple):
    key_to_index: dict[Any, int]
    key_count: int
    has_integer_keys: bool


# These are kept outside the instances, because tools reject attributes that gensim's class lacks.
_key_type_caches: WeakKeyDictionary[Any, _KeyTypeCache] = WeakKeyDictionary()
_norms_versions: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


class BaseKeyedVectors(keyedvectors.KeyedVectors):
    """gensim's `KeyedVectors` with unambiguous integer keys, and norms that are never stale."""

    vectors: Array
    vectors_lockf: Array
    norms: Array | None
    expandos: dict[str, Array]
    key_to_index: dict[Any, int]

    @classmethod
    def _from_rows(cls, keys: list[Any], vectors: Array) -> Self:
        """Return an instance that owns `keys` and `vectors`, without copying either."""
        kv = cls(vectors.shape[1], dtype=vectors.dtype)
        kv.vectors, kv.index_to_key, kv.next_index = vectors, keys, len(keys)
        kv.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
        return kv

    # Keys

    def get_index(self, key: Any, default: int | None = None) -> int:
        """Return the row of a key.

        Args:
            key: A key. If no key is an integer, an integer is a row index.
            default: The result for an unknown key.

        Raises:
            KeyError: `key` is unknown, and `default` is None.
        """
        row = self.key_to_index.get(key)
        if row is not None:
            return row
        if isinstance(key, INTEGER_TYPES) and 0 <= key < len(self) and not self._has_integer_keys():
            return int(key)
        if default is None:
            raise make_unknown_key_error(key)
        return default

    def _get_indices(self, keys: list[Any]) -> Array:
        """Return `get_index(key, -1)` for each key."""
        rows = np.fromiter(map(self.key_to_index.get, keys, repeat(-1)), np.intp, len(keys))
        positions = np.flatnonzero(rows < 0).tolist()
        unknown = list(map(keys.__getitem__, positions))
        if _includes_integer(unknown):
            rows[positions] = [self.get_index(key, -1) for key in unknown]
        return rows

    def _has_integer_keys(self) -> bool:
        keys = self.key_to_index
        if isinstance(next(iter(keys), None), INTEGER_TYPES):
            return True
        cache = _key_type_caches.get(self)
        if cache is None or cache.key_to_index is not keys or cache.key_count != len(keys):
            cache = _key_type_caches[self] = _KeyTypeCache(keys, len(keys), _includes_integer(keys))
        return cache.has_integer_keys

    def _upconvert_old_vocab(self) -> None:
        # gensim passes row indices as keys here, so it gets a vocabulary keyed by row.
        vocab = self.__dict__.pop("vocab")
        by_row = keyedvectors.KeyedVectors(0, len(vocab))
        vars(by_row)["vocab"] = {entry.index: entry for entry in vocab.values()}
        by_row._upconvert_old_vocab()
        self.expandos.update(by_row.expandos)
        self.key_to_index = {key: entry.index for key, entry in vocab.items()}

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Self:
        """Return a copy that has only those of `keys` that have a vector, in the order given.

        Args:
            keys: The keys to keep. Duplicates are ignored.
            allow_inference: Whether to accept row indices as keys.
            copy_vecattrs: Whether to copy attributes such as `count`.
        """
        vocabulary = self if allow_inference else self.key_to_index
        known_keys = [key for key in dict.fromkeys(keys) if key in vocabulary]
        rows = self._get_indices(known_keys)
        kv = self._from_rows(known_keys, np.asarray(self.vectors[rows]))
        kv.expandos["count"] = np.arange(len(known_keys), 0, -1)
        if copy_vecattrs:
            kv.expandos.update({name: values[rows] for name, values in self.expandos.items()})
        return kv

    # Norms

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "norms":
            _norms_versions[self] = _norms_versions.get(self, 0) + 1
        super().__setattr__(name, value)

    def _get_norms(self) -> Array:
        """Return the row norms. Use the result: a training thread may reset `norms` at any time."""
        norms = self.norms
        if norms is None or len(norms) != len(self.vectors):
            version = _norms_versions.get(self)
            norms = self.__dict__["norms"] = np.linalg.norm(self.vectors, axis=1)
            if _norms_versions.get(self) != version:  # They were reset during the computation.
                self.__dict__["norms"] = None
        return norms

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms` if it is None, or regardless if `force` is true."""
        if force:
            self.norms = None
        self._get_norms()

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        """Return the read-only vector of a key.

        Args:
            key: The key.
            norm: Whether to scale the vector to unit length. A zero vector stays zero.

        Raises:
            KeyError: `key` is unknown.
        """
        row = self.get_index(key)
        vector = self.vectors[row]
        if norm:
            vector = vector / (self._get_norms()[row] or 1)
        vector.setflags(write=False)
        return vector

    def get_normed_vectors(self) -> Array:
        """Return a copy of `vectors` with unit-length rows. A zero row stays zero."""
        return divide_by_norms(self.vectors, self._get_norms()[:, None])

    def unit_normalize_all(self) -> None:
        """Scale each row of `vectors` to unit length, in place. A zero row stays zero."""
        norms = self._get_norms()[:, None]
        np.divide(self.vectors, norms, out=self.vectors, where=norms > 0)
        self.norms = (norms[:, 0] > 0).astype(norms.dtype)

    # Updates

    def add_vector(self, key: Any, vector: Any) -> int:
        """Add one vector, and return its row. An existing key keeps its vector and row.

        Args:
            key: The key.
            vector: `vector_size` numbers.

        Raises:
            ValueError: `vector` has another size.
        """
        if key not in self.key_to_index:
            self._check_shape(1, np.reshape(vector, (1, -1)))
            super().add_vector(key, np.ravel(vector))
            self.norms = None
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Any,
        weights: Any,
        extras: Mapping[str, Array] | None = None,
        replace: bool = False,
    ) -> None:
        """Add vectors.

        Args:
            keys: A key or a list of keys.
            weights: One vector per key.
            extras: Attributes such as `count`, each with one value per key.
            replace: Whether to overwrite the vectors of existing keys. Of a duplicate key, the
                last vector is then used, and otherwise the first.

        Raises:
            ValueError: `weights` has another shape than [keys, vector_size].
        """
        if isinstance(keys, (str, *INTEGER_TYPES)):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        keys, weights = key_list(keys), np.asarray(weights)
        if not keys:
            return
        self._check_shape(len(keys), weights)
        key_to_position: dict[Any, int] = {}
        for position, key in enumerate(keys):
            if replace or (key not in key_to_position and key not in self.key_to_index):
                key_to_position[key] = position
        positions = list(key_to_position.values())
        locks = getattr(self, "vectors_lockf", ())
        if new_keys := [key for key in key_to_position if key not in self.key_to_index]:
            super().add_vectors(new_keys, weights[[key_to_position[key] for key in new_keys]])
            if len(locks) > 1:
                self.vectors_lockf = np.pad(locks, (0, len(new_keys)), constant_values=1)
        rows = [self.key_to_index[key] for key in key_to_position]
        if len(new_keys) < len(key_to_position):
            self.vectors[rows] = weights[positions]
        self.norms = None
        self.allocate_vecattrs()
        for name, values in (extras or {}).items():
            attribute = self.expandos.setdefault(name, np.zeros(len(self), values.dtype))
            attribute[rows] = values[positions]

    def _check_shape(self, key_count: int, weights: Array) -> None:
        if weights.shape != (key_count, self.vector_size):
            raise InvalidValueError(
                f"Pass one vector of {self.vector_size} numbers for each of the {key_count} keys, "
                f"not an array of shape {weights.shape}."
            )

    def sort_by_descending_frequency(self) -> None:
        """Reorder the rows by descending `count`."""
        super().sort_by_descending_frequency()
        self.norms = None


def _includes_integer(keys: Iterable[Any]) -> bool:
    return any(issubclass(key_type, INTEGER_TYPES) for key_type in set(map(type, keys)))

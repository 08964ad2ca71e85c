"""The methods of `KeyedVectors` that read and write the word2vec text and binary formats."""

import logging
from contextlib import ExitStack, closing
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from ..errors import Argument, InvalidValueError
from ..storage import Location, atomic_write, get_display_name, open_binary, open_single_member
from .arrays import Array
from .base import BaseKeyedVectors
from .keys import find_duplicates
from .word2vec_reader import ReadOptions, Word2VecReader, read_counts
from .word2vec_writer import encode_keys, write_rows

logger = logging.getLogger(__name__)


class Word2VecFormatMixin(BaseKeyedVectors):
    """Vectorized reading, and atomic writing, of the word2vec formats."""

    @classmethod
    def load_word2vec_format(
        cls,
        fname: Location,
        fvocab: Location | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> Self:
        """Read a word2vec text or binary file.

        Args:
            fname: A path, a URL or an open binary file. It may be compressed, or a zip or tar
                archive with one member.
            fvocab: A file of keys and their counts. Without it, counts descend with the row.
            binary: Whether the file is in the binary format.
            encoding: The encoding of a text file, or of a binary file's keys.
            unicode_errors: The error handler for decoding, such as `"replace"`.
            limit: The maximum number of rows to read.
            datatype: The dtype of the vectors.
            no_header: Whether a text file lacks the header line, as GloVe's files do.

        Returns:
            The vectors. Of a duplicate key, the first vector is kept.

        Raises:
            EOFError: The file has fewer rows than its header declares.
            ValueError: The file is malformed, or has another format or encoding.
            OSError: The file cannot be read.
        """
        options = ReadOptions(binary, encoding, unicode_errors, limit, datatype, no_header)
        counts = None if fvocab is None else read_counts(fvocab, encoding, unicode_errors)
        with open_single_member(fname) as (name, file):
            return cls._from_reader(Word2VecReader(file, name, options), counts)

    @classmethod
    def _from_reader(cls, reader: Word2VecReader, counts: dict[str, int] | None = None) -> Self:
        keys, vectors = reader.read()
        kv = cls._from_rows(keys, vectors)
        if len(kv.key_to_index) < len(keys):
            logger.warning(
                "%s has duplicate keys, such as %r; the first vector of each is kept",
                *(reader.name, find_duplicates(keys)[0]),
            )
            first_rows: dict[str, int] = {}
            for row, key in enumerate(keys):
                first_rows.setdefault(key, row)
            kv = cls._from_rows(list(first_rows), vectors[list(first_rows.values())])
        if counts is None:
            kv.expandos["count"] = len(keys) - np.arange(len(kv))
        else:
            if missing := kv.key_to_index.keys() - counts.keys():
                logger.warning("fvocab lacks %d of the keys; their count is 1", len(missing))
            kv.expandos["count"] = np.array([counts.get(k, 1) for k in kv.index_to_key], np.int64)
        kv.add_lifecycle_event(
            "load_word2vec_format",
            msg=f"read {len(kv)} vectors of size {kv.vector_size} from {reader.name}",
            binary=reader.options.binary,
            encoding=reader.options.encoding,
        )
        return kv

    def save_word2vec_format(
        self,
        fname: Location,
        fvocab: Location | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write a word2vec text or binary file.

        Args:
            fname: A path, a URL or an open binary file. A suffix such as `.gz` compresses it.
            fvocab: A file to which to write each key and its `sort_attr`.
            binary: Whether to write the binary format.
            total_vec: The row count for the header, if more rows will be appended.
            write_header: Whether to write the header line.
            prefix: A string to put before each key.
            append: Whether to append. Otherwise a local file is replaced atomically.
            sort_attr: The attribute by which the rows descend, if the vectors have it.

        Raises:
            ValueError: A key contains a space or newline, two keys have the same string, or
                `fvocab` is given without a `sort_attr` attribute. Nothing is written.
            OSError: A file cannot be written.
        """
        if fvocab is not None and sort_attr not in self.expandos:
            raise InvalidValueError(
                *("These vectors have no attribute ", Argument("sort_attr", sort_attr)),
                *(" to write to ", Argument("fvocab"), "."),
            )
        order = self._get_export_order(sort_attr)
        keys = encode_keys(list(map(self.index_to_key.__getitem__, order.tolist())), prefix)
        with ExitStack() as stack:
            file, *vocabulary_files = (
                stack.enter_context(open_binary(target, "ab") if append else atomic_write(target))
                for target in (fname, fvocab)
                if target is not None
            )
            if write_header:
                row_count = len(keys) if total_vec is None else total_vec
                file.write(f"{row_count} {self.vector_size}\n".encode())
            write_rows(file, keys, self.vectors, order, binary)
            file.flush()  # A full disk then fails before the vocabulary file is replaced.
            for file in vocabulary_files:
                pairs = zip(keys, self.expandos[sort_attr][order], strict=True)
                file.writelines(key + f"{value}\n".encode() for key, value in pairs)
        logger.info(
            "wrote %d vectors of size %d to %s",
            *(len(keys), self.vector_size, get_display_name(fname)),
        )

    def _get_export_order(self, sort_attr: str) -> Array:
        order = np.arange(len(self))
        if len(self.key_to_index) < len(self):  # Some preallocated rows are unused.
            order = order[[key is not None for key in self.index_to_key]]
        if sort_attr not in self.expandos:
            return order
        self.allocate_vecattrs()
        # Reversed twice, not negated, to keep ties in row order whatever the attribute's type.
        order = order[::-1]
        return order[np.argsort(self.expandos[sort_attr][order], kind="stable")][::-1]

    def intersect_word2vec_format(
        self,
        fname: Location,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Overwrite the vectors of the keys that a word2vec file also has.

        Args:
            fname: The file, as for `load_word2vec_format`.
            lockf: The `vectors_lockf` of those keys: 0.0 freezes them, and 1.0 trains them.
            binary: Whether the file is in the binary format.
            encoding: The encoding of a text file, or of a binary file's keys.
            unicode_errors: The error handler for decoding.

        Raises:
            ValueError: `lockf` is invalid, or the file is malformed or has another vector size.
                After this or any error of `load_word2vec_format`, no vector has changed.
        """
        if not 0 <= lockf < np.inf:
            raise InvalidValueError(
                Argument("lockf", lockf), " is invalid: 0.0 freezes vectors, and 1.0 trains them."
            )
        options = ReadOptions(binary, encoding, unicode_errors)
        # A file stores the integer key 7 as "7".
        unmatched_rows = {str(key): row for key, row in self.key_to_index.items()}
        matches = []
        with (
            open_single_member(fname) as (name, file),
            closing(Word2VecReader(file, name, options).iter_blocks()) as blocks,
        ):
            for keys, vectors in blocks:
                if vectors.shape[1] != self.vector_size:
                    raise InvalidValueError(
                        f"{name} has vectors of size {vectors.shape[1]}, not {self.vector_size}. ",
                        *("Build the model with ", Argument("vector_size", vectors.shape[1]), "."),
                    )
                # Popping keeps the first vector of a duplicate key, as loading does.
                rows = np.array([unmatched_rows.pop(key, -1) for key in keys], np.intp)
                matches.append((rows[rows >= 0], vectors[rows >= 0]))
        old_locks = getattr(self, "vectors_lockf", np.ones(1))
        # A single value applies to every row. Rows beyond a longer array are trainable.
        locks = np.full(len(self), old_locks[0] if len(old_locks) == 1 else 1, np.float32)
        locks[: len(old_locks)] = old_locks[: len(self)]
        for rows, vectors in matches:
            self.vectors[rows], locks[rows] = vectors, lockf
        self.vectors_lockf, self.norms = locks, None
        match_count = sum(len(rows) for rows, _ in matches)
        self.add_lifecycle_event(
            "intersect_word2vec_format", msg=f"merged {match_count} vectors from {name}"
        )

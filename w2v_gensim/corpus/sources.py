"""Resolves what callers pass as a corpus, and decides how often it is read."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gensim.models.word2vec import (
    MAX_WORDS_IN_BATCH,
    BrownCorpus,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
)

from ..errors import Argument, InvalidTypeError, MissingFileError
from ..storage import redact_url
from .blocks import (
    LARGE_BLOCK_TOKENS,
    SMALL_BLOCK_TOKENS,
    TokenBlock,
    cut_sentences,
    index_batches,
    iter_sentences,
)
from .counting import WordCounts, count_with_pruning
from .encoded import EncodedCorpus
from .encoder import ScannedCorpus, encode_blocks, scan_blocks
from .files import FilePath, read_files
from .sentences import Sentences, Word, join_sentences, read_sentences
from .spool import BlockSpool
from .text_corpus import TextCorpus
from .vocabulary import TrimRule

__all__ = ["CorpusSource", "MissingCorpusError", "WordCounts"]


class MissingCorpusError(MissingFileError, TypeError):
    """gensim raises TypeError for a missing corpus file, so programs may catch either type."""


class _CorpusFile(NamedTuple):
    path: FilePath


_FILE_READERS = (_CorpusFile, TextCorpus)
# A subclass may yield different sentences on each pass, so only these exact types are static.
_STATIC_READERS = (*_FILE_READERS, LineSentence, PathLineSentences, Text8Corpus, BrownCorpus)
_CONTAINER_MODULES = ("builtins", "collections", "pandas.")
_ENCODING_HINT = (
    "Save it as UTF-8, or pass sentences=TextCorpus(path, tokenized=True, encoding=...).",
)


class CorpusSource:
    """One call's corpus. It is itself an iterable of sentences.

    Attributes:
        is_static: Whether one pass stands for all. Other iterables may change between passes.
    """

    def __init__(self, source: Any, *, allow_strings: bool = False) -> None:
        self._source, self._allow_strings = source, allow_strings
        self._scanned: ScannedCorpus | None = None
        self._spool: BlockSpool | None = None
        kind = type(source)
        self.is_static = (
            any(kind.__iter__ is base.__iter__ for base in (list, tuple, np.ndarray))
            or kind in _STATIC_READERS
            or isinstance(source, Iterator)
            or (isinstance(source, Collection) and kind.__module__.startswith(_CONTAINER_MODULES))
        )

    @classmethod
    def resolve(
        cls,
        sentences: Sentences | None,
        corpus_file: FilePath | None,
        *,
        allow_strings: bool = False,
    ) -> "CorpusSource":
        """Return the source for gensim's two corpus arguments, of which exactly one is given.

        A `CorpusSource` is returned unchanged. With `allow_strings`, a sentence that is a string
        is read as its characters, with a warning.

        Raises:
            TypeError: Both arguments or neither are given, or one has the wrong type.
            FileNotFoundError: `corpus_file` is not a file.
        """
        file_argument = Argument("corpus_file")
        if (sentences is None) == (corpus_file is None):
            raise InvalidTypeError(
                "Pass either the sentences or ", file_argument, ", not both and not neither."
            )
        if corpus_file is not None:
            if not isinstance(corpus_file, str | os.PathLike):
                raise InvalidTypeError(file_argument, f" must be a path, not {corpus_file!r:.60}.")
            if not os.path.exists(corpus_file) or os.path.isdir(corpus_file):
                raise MissingCorpusError(
                    f"There is no file at {redact_url(os.fspath(corpus_file))!r}. Give ",
                    file_argument,
                    " the path of a text file; TextCorpus reads a directory.",
                )
            return cls(_CorpusFile(corpus_file))
        if isinstance(sentences, CorpusSource):
            return sentences
        if isinstance(sentences, os.PathLike) or not isinstance(sentences, Iterable):
            raise InvalidTypeError(
                f"The corpus must be an iterable of lists of tokens, not {sentences!r:.60}. ",
                *("Pass a file's path as ", file_argument, "."),
            )
        return cls(sentences, allow_strings=allow_strings)

    def __iter__(self) -> Iterator[Sequence[Word]]:
        if self._scanned:
            return join_sentences(self._scanned.iter_batches())
        return iter_sentences(self._read_blocks(1, SMALL_BLOCK_TOKENS, allow_missing=True))

    def count_words(
        self, *, workers: int, max_vocab_size: int | None = None, trim_rule: TrimRule | None = None
    ) -> WordCounts:
        """Count the words. A static source is not read again after this.

        Args:
            workers: The maximum number of threads that split files.
            max_vocab_size: Prune rare words, as gensim does, whenever there are more than this.
            trim_rule: gensim's rule for which words pruning keeps.
        """
        if max_vocab_size:
            return self._count_with_pruning(workers, max_vocab_size, trim_rule)
        scanned = self._scanned or scan_blocks(self._read_blocks(workers, LARGE_BLOCK_TOKENS))
        self._scanned = scanned if self.is_static else None
        corpus = scanned.corpus
        counts = defaultdict(int, zip(scanned.words, corpus.counts.tolist(), strict=True))
        return WordCounts(counts, len(corpus.codes), corpus.sentence_count)

    def encode(self, key_to_index: Mapping[Word, int], *, workers: int) -> EncodedCorpus:
        """Encode the corpus against a vocabulary, in time independent of the vocabulary's size."""
        if self._scanned:
            return self._scanned.apply_vocabulary(key_to_index)
        blocks = self._read_blocks(workers, LARGE_BLOCK_TOKENS, allow_missing=True)
        return encode_blocks(blocks, key_to_index)

    def _count_with_pruning(
        self, workers: int, max_vocab_size: int, trim_rule: TrimRule | None
    ) -> WordCounts:
        blocks = self._read_blocks(workers, SMALL_BLOCK_TOKENS)
        is_file = type(self._source) in _FILE_READERS
        if (
            self.is_static
            and not self._spool
            and (is_file or not isinstance(self._source, Collection))
        ):
            # A pruned word may return, so its id is not known until all words are counted.
            blocks = self._spool = BlockSpool(blocks)
        # gensim reads `corpus_file` with `LineSentence`, which cuts long lines.
        max_length = MAX_WORDS_IN_BATCH if is_file else None
        return count_with_pruning(blocks, max_vocab_size, trim_rule, max_length)

    def _read_blocks(
        self, workers: int, block_tokens: int, *, allow_missing: bool = False
    ) -> Iterable[TokenBlock]:
        source = self._source
        if self._spool:
            return self._spool
        if self._scanned:
            return index_batches(self._scanned.iter_batches(), block_tokens)
        if type(source) is TextCorpus:
            return source._read_blocks(workers, block_tokens)
        if type(source) is _CorpusFile:
            return _split_files([source.path], None, workers, block_tokens)
        if type(source) is PathLineSentences:
            paths = source.input_files
        elif type(source) is LineSentence and isinstance(source.source, str | os.PathLike):
            paths = [source.source]
        else:
            batches = read_sentences(source, allow_strings=self._allow_strings)
            return index_batches(batches, block_tokens, allow_missing=allow_missing)
        blocks = _split_files(paths, source.limit, workers, block_tokens)
        return cut_sentences(blocks, source.max_sentence_length)


def _split_files(
    paths: Iterable[FilePath], max_lines: int | None, workers: int, block_tokens: int
) -> Iterator[TokenBlock]:
    """Read the first `max_lines` of each UTF-8 file, and split them at whitespace."""
    from .splitting import split_chunks

    chunks = read_files(
        paths, lambda file: file.iter_chunks(max_lines), "utf-8-sig", _ENCODING_HINT
    )
    return split_chunks(chunks, tokenized=True, workers=workers, block_tokens=block_tokens)

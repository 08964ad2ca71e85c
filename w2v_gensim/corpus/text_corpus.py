"""The public corpus class, which reads what the command line reads."""

import codecs
import io
import logging
import os
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from gensim.models.phrases import FrozenPhrases, Phrases

from ..errors import Argument, InvalidValueError
from ..storage import Location
from .blocks import SMALL_BLOCK_TOKENS, TokenBlock, index_batches, iter_sentences
from .files import find_corpus_files, read_files
from .formats import CorpusFormat, detect_format, reject_tsv_table
from .sentences import read_sentences
from .spool import BlockSpool
from .text import TextFile, join_wrapped_lines

logger = logging.getLogger(__name__)

_ENCODING_HINT = (
    *("Name its encoding, such as ", Argument("encoding", "cp1252")),
    *(" or ", Argument("encoding", "utf-16"), "."),
)


class TextCorpus:
    """The sentences of text, CSV, TSV, JSON Lines or Parquet files, as lists of tokens.

    Files are streamed, and may be compressed or in a zip or tar archive. Each line that has a token
    is a sentence. Pass the corpus to `Word2Vec` as `sentences`, or iterate over it.

    Args:
        sources: A file, a directory, an open binary file, or several of them. A directory stands
            for the files below it, sorted, except hidden ones. An open file is read only once.
        field: The column or key that holds the text of a structured file.
        format: "text", "csv", "tsv", "jsonl" or "parquet". By default, each file's suffix and
            first bytes decide.
        encoding: The encoding of the files, other than Parquet's.
        tokenized: Split at whitespace only and keep the case, instead of applying `tokenize`.
        paragraphs: Join lines into one sentence up to a blank line or the end of a value.
        phrases: Learn collocations with gensim's `Phrases` in the first pass, and join their
            words with "_".

    Attributes:
        files: The files to read, in order.
        missing_count: The number of missing or empty values skipped in the latest pass.
        phrase_model: With `phrases`, gensim's `FrozenPhrases` after the first pass. Otherwise None.

    Raises:
        FileNotFoundError: A source does not exist.
        TypeError: A source is neither a path nor an open binary file.
        ValueError: A directory is empty, or `format` or `encoding` is unknown. Reading raises it
            for a malformed file, and for a structured file without `field`.
        UnicodeError: While reading, a file is not valid in `encoding`.
        OSError: While reading, a file is unreadable, or its compressed data is corrupt.
    """

    def __init__(
        self,
        sources: Location | Iterable[Location],
        *,
        field: str | None = None,
        format: CorpusFormat | None = None,
        encoding: str = "utf-8",
        tokenized: bool = False,
        paragraphs: bool = False,
        phrases: bool = False,
    ) -> None:
        if format not in (None, *(formats := get_args(CorpusFormat.__value__))):
            raise InvalidValueError(Argument("format", format), f" is not one of {formats}.")
        if format == "text" and field is not None:
            raise InvalidValueError(
                Argument("field"), " does not apply to ", Argument("format", format), "."
            )
        is_single = isinstance(sources, str | bytes | os.PathLike) or hasattr(sources, "read")
        source_list: Any = [sources] if is_single or not isinstance(sources, Iterable) else sources
        self.files = find_corpus_files(source_list)
        self.field, self.format, self.encoding = field, format, _resolve_encoding(encoding)
        self.tokenized, self.paragraphs, self.phrases = tokenized, paragraphs, phrases
        self.missing_count = 0
        self.phrase_model: FrozenPhrases | None = None

    def __iter__(self) -> Iterator[list[str]]:
        sentences: Any = iter_sentences(self._read_blocks(1, SMALL_BLOCK_TOKENS))
        return sentences

    def _read_blocks(self, workers: int, block_tokens: int) -> Iterator[TokenBlock]:
        if not self.phrases:
            yield from self._split_files(workers, block_tokens)
            return
        blocks: Iterable[TokenBlock] = self._split_files(workers, SMALL_BLOCK_TOKENS)
        if self.phrase_model is None:
            blocks = BlockSpool(blocks)
            self.phrase_model = Phrases(iter_sentences(blocks)).freeze()
        sentences = map(self.phrase_model.__getitem__, iter_sentences(blocks))
        yield from index_batches(read_sentences(sentences), block_tokens)

    def _split_files(self, workers: int, block_tokens: int) -> Iterator[TokenBlock]:
        from .splitting import split_chunks

        self.missing_count = 0
        chunks = read_files(self.files, self._read_file, self.encoding, _ENCODING_HINT)
        yield from split_chunks(
            join_wrapped_lines(chunks) if self.paragraphs else chunks,
            tokenized=self.tokenized,
            workers=workers,
            block_tokens=block_tokens,
        )
        if self.missing_count:
            logger.info("skipped %i records without field %r", self.missing_count, self.field)

    def _read_file(self, file: TextFile) -> Iterator[str]:
        format = self.format or detect_format(file, self.field is not None)
        if format == "text":
            chunks = file.iter_chunks()
            first_chunk = next(chunks)
            if self.format is None:
                reject_tsv_table(first_chunk, file.name)
            yield first_chunk
            yield from chunks
            return
        from .fields import read_field

        for text, missing_count in read_field(file, format, self.field):
            self.missing_count += missing_count
            yield text


def _resolve_encoding(encoding: str) -> str:
    """Return the codec's name; for UTF-8, that of the codec that skips a byte-order mark."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise InvalidValueError(
            Argument("encoding", encoding), " is not a text encoding."
        ) from None
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name

"""Word counts, and counting in bounded memory for `max_vocab_size`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gensim.utils import prune_vocab

from .blocks import TokenBlock, cut_sentences, iter_sentences
from .sentences import Word
from .vocabulary import TrimRule


class WordCounts(NamedTuple):
    """The result of one counting pass. `counts` is in order of first appearance."""

    counts: defaultdict[Word, int]
    token_count: int
    sentence_count: int


def count_with_pruning(
    blocks: Iterable[TokenBlock],
    max_vocab_size: int,
    trim_rule: TrimRule | None,
    max_sentence_length: int | None,
) -> WordCounts:
    """Count as gensim does: prune after each sentence that leaves over `max_vocab_size` words.

    A sentence longer than `max_sentence_length` is pruned after each part of that length, but
    counts as one sentence.
    """
    token_count = sentence_count = 0

    def measure_blocks() -> Iterator[TokenBlock]:
        nonlocal token_count, sentence_count
        for block in blocks:
            token_count += block.token_count
            sentence_count += block.sentence_count
            yield block

    measured_blocks = measure_blocks()
    if max_sentence_length:
        measured_blocks = cut_sentences(measured_blocks, max_sentence_length)
    counts: Counter[Word] = Counter()
    min_count = 1
    for sentence in iter_sentences(measured_blocks):
        counts.update(sentence)
        if len(counts) > max_vocab_size:
            prune_vocab(counts, min_count, trim_rule)
            min_count += 1
    return WordCounts(defaultdict(int, counts), token_count, sentence_count)

"""The vocabulary steps that gensim's `build_vocab` calls, vectorized and safe to repeat."""

import copy
import logging
from collections import defaultdict
from collections.abc import Mapping
from itertools import repeat
from typing import Any

import numpy as np

from ..corpus.files import FilePath
from ..corpus.sentences import Sentences, Word
from ..corpus.sources import CorpusSource
from ..corpus.vocabulary import (
    ALWAYS_KEPT,
    Selection,
    TrimRule,
    build_cumulative_table,
    compute_keep_probabilities,
    select_words,
)
from ..errors import InvalidStateError
from ..vectors import KeyedVectors
from ..vectors.arrays import Array
from .base import ModelBase, get_objective
from .matrices import ensure_writable, get_matrix_names, pad_rows
from .settings import check_settings, get_worker_count
from .stored_state import create_state
from .vocabulary_tables import ensure_paths, get_counts, invalidate_tables, rebuild_paths

logger = logging.getLogger(__name__)

NULL_WORD = "\0"


class VocabularyModel(ModelBase):
    """Overrides gensim's vocabulary and weight allocation, with the same results."""

    raw_vocab: Mapping[Word, int]

    def _check_corpus_sanity(
        self, corpus_iterable: Any = None, corpus_file: Any = None, passes: int = 1
    ) -> None:
        """`CorpusSource` makes these checks, and accepts more than gensim does."""

    def scan_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count a corpus's words into `raw_vocab`.

        Args:
            corpus_iterable: Sentences, each a sequence of tokens.
            corpus_file: The path of a text file, in place of `corpus_iterable`.
            progress_per: Has no effect.
            workers: The most threads that read a file. By default, the model's `workers`.
            trim_rule: As in the constructor. It applies here when `max_vocab_size` prunes.

        Returns:
            The numbers of tokens and of sentences.
        """
        corpus = CorpusSource.resolve(corpus_iterable, corpus_file, allow_strings=True)
        self.raw_vocab, token_count, sentence_count = corpus.count_words(
            workers=workers or get_worker_count(self),
            max_vocab_size=self.max_vocab_size,
            trim_rule=trim_rule,
        )
        logger.info(
            "collected %i word types from a corpus of %i raw words and %i sentences",
            *(len(self.raw_vocab), token_count, sentence_count),
        )
        return token_count, sentence_count

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """Select the vocabulary from `raw_vocab`.

        Args:
            update: Add to the existing vocabulary, and do not replace it.
            keep_raw_vocab: Keep `raw_vocab` afterwards.
            trim_rule: As in the constructor.
            min_count: Overrides the model's.
            sample: Overrides the model's.
            dry_run: Only return the report.

        Returns:
            gensim's report: the numbers of dropped, retained and subsampled words and tokens.

        Raises:
            RuntimeError: There is no vocabulary to `update`.
        """
        min_count = self.min_count if min_count is None else min_count
        sample = self.sample if sample is None else sample
        check_settings(vars(self) | {"min_count": min_count, "sample": sample})
        if update and not len(self.wv.vectors):
            raise InvalidStateError(
                "There is no vocabulary to update. Call build_vocab without update."
            )
        selection = select_words(self.raw_vocab, min_count, self.max_final_vocab, trim_rule)
        probabilities = compute_keep_probabilities(selection.counts, sample)
        report = {
            "drop_unique": len(self.raw_vocab) - len(selection.words),
            "retain_total": selection.counts.sum().item(),
            "downsample_unique": int((probabilities < 1).sum()),
            "downsample_total": int((probabilities * selection.counts).sum()),
            "num_retained_words": len(selection.words),
        }
        self.effective_min_count = selection.min_count
        self.add_lifecycle_event(
            "prepare_vocab", msg=f"effective_min_count={selection.min_count} gives {report}"
        )
        if dry_run:
            return report
        if update:
            self._extend_vocabulary(selection, sample)
        else:
            self.min_count, self.sample = min_count, sample
            self._replace_vocabulary(selection)
        if not keep_raw_vocab:
            self.raw_vocab = defaultdict(int)
        self._build_gensim_tables()
        return report

    def _replace_vocabulary(self, selection: Selection) -> None:
        if len(self.wv):
            self._reset_vectors()
        words, counts = selection.words, selection.counts
        thresholds = compute_thresholds(counts, self.sample)
        if self.null_word and NULL_WORD not in words:
            words, counts = [*words, NULL_WORD], np.append(counts, 1)
            thresholds = np.pad(thresholds, (0, 1))
        if self.sorted_vocab:  # gensim puts the last seen of equally frequent words first.
            order = np.argsort(counts, kind="stable")[::-1]
            words = list(map(words.__getitem__, order.tolist()))
            counts, thresholds = counts[order], thresholds[order]
        set_vocabulary(self.wv, words, counts, thresholds)

    def _extend_vocabulary(self, selection: Selection, sample: float | None) -> None:
        """Add the selected words that are new, and subsample all words by their combined counts."""
        wv = self.wv
        new_words = [word for word in selection.words if word not in wv.key_to_index]
        rows = range(len(wv), len(wv) + len(new_words))
        wv.key_to_index.update(zip(new_words, rows, strict=True))
        wv.index_to_key += new_words
        wv.allocate_vecattrs()
        increments = np.array(list(map(self.raw_vocab.get, wv.index_to_key, repeat(0))))
        counts = wv.expandos["count"] = wv.expandos.get("count", 0) + increments
        wv.expandos["sample_int"] = compute_thresholds(counts, sample)

    def _reset_vectors(self) -> None:
        self.wv = KeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)

    def _build_gensim_tables(self) -> None:
        objective = get_objective(self)
        if objective.has_nodes:
            ensure_paths(self.wv)
        if self.negative:
            self.make_cum_table()

    def create_binary_tree(self) -> None:
        """Give every word its path in a new Huffman tree."""
        rebuild_paths(self.wv)

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Rebuild the distribution of negative examples, as is needed after editing counts.

        Args:
            domain: The last value of `cum_table`, from which stock gensim draws.
        """
        self.cum_table = build_cumulative_table(get_counts(self.wv), self.ns_exponent, domain)
        invalidate_tables(self)

    def init_weights(self) -> None:
        """Allocate the weights, and reset the optimizer's state and `loss_history`."""
        super().init_weights()
        self.torch_state, self.loss_history = create_state(self.torch_state["objective"]), []
        logger.info("the objective is %s, over %i words", self.objective, len(self.wv))

    def update_weights(self) -> None:
        """Add unlocked rows for the words that a vocabulary update added."""
        self.wv.resize_vectors(seed=self.seed)
        for name in get_matrix_names(self):
            ensure_writable(self, name)
        if np.size(getattr(self.wv, "vectors_lockf", 1)) > 1:
            self.wv.vectors_lockf = pad_rows(np.asarray(self.wv.vectors_lockf), len(self.wv), 1)

    def reset_from(self, other_model: Any) -> None:
        """Start again, with new weights, on a copy of another model's vocabulary.

        Args:
            other_model: A `Word2Vec` of this package or of gensim.
        """
        source = other_model.wv
        self._reset_vectors()
        self.wv.index_to_key = list(source.index_to_key)
        self.wv.key_to_index = dict(source.key_to_index)
        self.wv.expandos = {name: copy.copy(values) for name, values in source.expandos.items()}
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words
        self._build_gensim_tables()
        self.init_weights()


def set_vocabulary(wv: KeyedVectors, words: list[Word], counts: Array, thresholds: Array) -> None:
    """Give an empty `wv` its words, with their `count` and `sample_int` attributes."""
    wv.index_to_key, wv.key_to_index = words, dict(zip(words, range(len(words)), strict=True))
    wv.expandos = {"count": counts, "sample_int": thresholds}


def compute_thresholds(counts: Array, sample: float | None) -> Array:
    """Return gensim's `sample_int` attribute."""
    return (compute_keep_probabilities(counts, sample) * ALWAYS_KEPT).astype(np.uint32)

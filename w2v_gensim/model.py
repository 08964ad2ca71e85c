"""Word2Vec: gensim's API. Its methods import torch only when they need it."""

import logging
import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gensim.matutils import argsort
from gensim.models import word2vec
from scipy.special import softmax

from .adapter import settings
from .adapter.base import get_objective
from .adapter.matrices import get_matrix
from .adapter.objective import check_objective_name, parse_objective
from .adapter.pretrained import initialize_from_vectors, resolve_vectors
from .adapter.stored_state import check_version, create_state, migrate_attributes
from .adapter.vocabulary import VocabularyModel
from .adapter.vocabulary_tables import ensure_paths, get_bias
from .corpus.files import FilePath
from .corpus.sentences import Sentences, read_sentences
from .corpus.sources import CorpusSource
from .corpus.vocabulary import TrimRule
from .errors import Argument, InvalidStateError, InvalidValueError
from .parallel import get_cpu_count
from .storage import SaveLoadMixin
from .vectors import KeyedVectors
from .vectors.arrays import Array

if TYPE_CHECKING:
    import torch

    from .nn import CBOWSoftmax, SkipgramSoftmax

logger = logging.getLogger(__name__)


class Word2Vec(SaveLoadMixin, VocabularyModel):
    """Trains word vectors by CBOW or skip-gram, behind the API of gensim's `Word2Vec`.

    Given a corpus, the constructor calls `build_vocab` and `train`.

    Args:
        sentences: An iterable of sentences, each a sequence of hashable tokens.
        corpus_file: In place of `sentences`, the path of a UTF-8 file with one sentence per line.
        vector_size: The number of dimensions, up to 10,000.
        alpha: The initial learning rate, on gensim's scale: 0.025 selects the default.
        window: The largest distance between a center word and a context word.
        min_count: Words with fewer occurrences are dropped.
        max_vocab_size: Prune rare words while counting, to hold about this many.
        sample: The threshold for subsampling frequent words: a fraction of the corpus, a count
            from 1 up, or 0 or None for no subsampling.
        seed: Of all random choices. On a CPU, the same `seed` and `workers` give the same bits.
        workers: The most threads to use, or 0 or -1 for all cores.
        min_alpha: The learning rate at the end of the linear schedule.
        sg: 1 for skip-gram, or 0 for CBOW.
        hs: 1 for the hierarchical softmax.
        negative: If given, train by negative sampling with this many examples, up to 1,000.
        ns_exponent: If given, train by negative sampling and draw by count to this power (0.75).
        cbow_mean: 1 to average CBOW's context vectors, or 0 to sum them.
        hashfxn: Stored, and otherwise unused, as in gensim.
        epochs: The number of passes over the corpus.
        null_word: 1 to add the padding word "\\0" to the vocabulary.
        trim_rule: `rule(word, count, min_count)`, which returns one of `gensim.utils.RULE_*`.
        sorted_vocab: 1 to order the vocabulary by descending count.
        batch_words: Has no effect.
        compute_loss: Sum the loss for `get_latest_training_loss` in every `train` call.
        callbacks: `CallbackAny2Vec` objects for the constructor's own `train` call.
        comment: Any value, stored with the model.
        max_final_vocab: Raise `min_count` until at most this many words remain.
        shrink_windows: Weigh near context words more than distant ones.
        objective: "softmax", "sampled_softmax", "negative" or "hierarchical", which wins over `hs`
            and `negative`. "auto" takes a softmax, unless `hs=1`, `negative` or `ns_exponent` is
            given: then it trains what gensim would.
        device: A torch device, or "auto" for CUDA where it is available.
        fused: True requires the fused CPU kernel, and False selects the torch implementation.
            None uses the kernel where it can run.
        distributed: Share the work among the ranks of the initialized `torch.distributed` group.
        progress: Show progress on standard error. By default, only on a terminal or in a notebook.
        checkpoint: A path that is written after each epoch and removed on success. After an
            interruption, the same call continues from it.

    Attributes:
        wv: The vectors, as `KeyedVectors`.
        loss_history: The mean loss per prediction in each epoch so far.

    Raises:
        ValueError: An argument is out of range, or the device is not available.
        TypeError: The corpus is not an iterable of token sequences.
        RuntimeError: No word of the corpus reaches `min_count`, or training diverges.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float | None = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int | None = None,
        ns_exponent: float | None = None,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = word2vec.MAX_WORDS_IN_BATCH,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        objective: str = "auto",
        device: "str | torch.device" = "cpu",
        fused: bool | None = None,
        distributed: bool = False,
        progress: bool | None = None,
        checkpoint: FilePath | None = None,
        **unknown: Any,
    ) -> None:
        settings.reject_unknown_kwargs("Word2Vec", unknown)
        settings.check_schedule(epochs, alpha, min_alpha)
        check_objective_name(objective)
        request, hs, negative = parse_objective(objective, hs, negative, ns_exponent is not None)
        self.device, self.fused, self.distributed = str(device), fused, distributed
        self.progress = progress
        self.checkpoint = None if checkpoint is None else os.fspath(checkpoint)
        self.__dict__.pop(
            "torch_state", None
        )  # Until it is set, `hs` and `negative` are plain values.
        # gensim's constructor keeps a `wv` that it finds.
        self.wv = KeyedVectors(max(int(vector_size), 0))
        super().__init__(
            vector_size=int(vector_size),
            alpha=alpha,
            window=window,
            min_count=min_count,
            max_vocab_size=max_vocab_size,
            sample=sample,
            seed=seed,
            workers=workers if int(workers) > 0 else get_cpu_count(),
            min_alpha=min_alpha,
            sg=sg,
            hs=hs,
            negative=negative,
            ns_exponent=0.75 if ns_exponent is None else ns_exponent,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            epochs=epochs,
            null_word=null_word,
            sorted_vocab=sorted_vocab,
            batch_words=batch_words,
            compute_loss=compute_loss,
            comment=comment,
            max_final_vocab=max_final_vocab,
            shrink_windows=shrink_windows,
        )
        self.torch_state, self.loss_history = create_state(request), []
        settings.check_settings(vars(self))
        if self.device not in ("cpu", "auto") or distributed or fused:  # Before reading a corpus.
            from .adapter.training_call import resolve_hardware

            settings.check_fused(fused, objective, resolve_hardware(self)[0].type)
        if sentences is None and corpus_file is None:
            for name, value in (("callbacks", callbacks), ("trim_rule", trim_rule)):
                if value:
                    method = "train" if name == "callbacks" else "build_vocab"
                    message = f"Without a corpus, {name}= has no effect here. Pass it to {method}."
                    warnings.warn(message, stacklevel=2)
            return
        corpus: dict[str, Any] = {"corpus_iterable": sentences, "corpus_file": corpus_file}
        # One reading serves both calls, but a subclass's methods expect what the caller gave.
        methods = ("build_vocab", "scan_vocab", "train")
        is_plain = all(getattr(type(self), name) is getattr(Word2Vec, name) for name in methods)
        if is_plain or isinstance(sentences, Iterator):
            corpus = {
                "corpus_iterable": CorpusSource.resolve(sentences, corpus_file),
                "corpus_file": None,
            }
        self.build_vocab(**corpus, trim_rule=trim_rule)
        self.train(
            **corpus,
            total_examples=self.corpus_count,
            total_words=self.corpus_total_words,
            epochs=self.epochs,
            compute_loss=self.compute_loss,
            callbacks=callbacks,
        )

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: FilePath | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        *,
        checkpoint: FilePath | None = None,
        **unknown: Any,
    ) -> tuple[int, int]:
        """Train on a corpus. The arguments hold for this call alone.

        Args:
            corpus_iterable: An iterable of sentences, each a sequence of tokens.
            corpus_file: In place of `corpus_iterable`, the path of a text file.
            total_examples: The number of sentences. As in gensim, this or `total_words` is
                required, but the schedule follows the corpus's actual size.
            total_words: The number of tokens.
            epochs: The number of passes over the corpus. It is required, as in gensim.
            start_alpha: The initial learning rate. By default, `alpha`.
            end_alpha: The final learning rate. By default, `min_alpha`.
            word_count: Has no effect.
            queue_factor: Has no effect.
            report_delay: The seconds between progress lines in the log.
            compute_loss: Sum the loss for `get_latest_training_loss`.
            callbacks: `CallbackAny2Vec` objects.
            checkpoint: As in the constructor, whose value is the default.

        Returns:
            The numbers of effective words, after subsampling, and of raw words, over all epochs.

        Raises:
            ValueError: A setting, a weight or the checkpoint is invalid.
            TypeError: The corpus is not an iterable of token sequences.
            RuntimeError: There is no vocabulary, the corpus is empty, or training diverges.
        """
        settings.reject_unknown_kwargs("train", unknown)
        alpha = self.alpha if start_alpha is None else start_alpha
        settings.check_settings(vars(self))
        settings.check_trainable(self, total_examples, total_words)
        settings.check_schedule(epochs, alpha, self.min_alpha if end_alpha is None else end_alpha)
        source = CorpusSource.resolve(corpus_iterable, corpus_file)

        from .adapter.training_call import CallOptions, TrainingCall

        start_time = perf_counter()
        options = CallOptions(
            epochs=int(epochs or 0),
            start_alpha=start_alpha,
            end_alpha=end_alpha,
            compute_loss=bool(compute_loss or self.compute_loss),
            callbacks=list(callbacks or ()),
            checkpoint=self.checkpoint if checkpoint is None else checkpoint,
            report_delay=report_delay,
        )
        call = TrainingCall(self, source, options)
        if alpha > self.min_alpha_yet_reached:  # Programs look for these words.
            logger.warning("Effective 'alpha' higher than previous training cycles")
        self.add_lifecycle_event(
            "train", msg=f"training {self} by {get_objective(self).value} on {self.device}"
        )
        kept_count, raw_count = call.run()
        self.add_lifecycle_event(
            "train",
            msg=f"training on {raw_count} raw words ({kept_count} effective words) took "
            f"{perf_counter() - start_time:.1f}s",
        )
        return kept_count, raw_count

    # Predictions

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """Predict the center word of a context.

        Args:
            context_words_list: The context. Unknown words are ignored.
            topn: The number of words to return.

        Returns:
            The most probable words with their probabilities, or None if no context word is known.

        Raises:
            RuntimeError: The model has no output vectors, as with `hs=1, negative=0`.
        """
        objective = get_objective(self)
        self._require("predict_output_word", objective.has_outputs, "output vectors")
        outputs = get_matrix(self, "outputs")
        rows = [self.wv.get_index(word) for word in context_words_list if word in self.wv]
        if not rows:
            logger.warning("no word of the context is in the vocabulary")
            return None
        logits = outputs @ (self.wv.vectors[rows].sum(0) / (len(rows) if self.cbow_mean else 1))
        probabilities = softmax(logits + get_bias(self) if objective.is_softmax else logits)
        best_rows = argsort(probabilities, topn, reverse=True)
        return [(self.wv.index_to_key[row], probabilities[row]) for row in best_rows]

    def score(
        self,
        sentences: Sentences,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> Array:
        """Compute the log-likelihood of sentences, under a softmax or `hs=1`.

        Args:
            sentences: An iterable of token sequences. Unknown words are ignored.
            total_sentences: Score at most this many.
            chunksize: The sentences in a job of gensim's scorer, which `hs=1` uses.
            queue_factor: That scorer's jobs per worker.
            report_delay: The seconds between that scorer's log lines.

        Returns:
            One float32 for each sentence.

        Raises:
            RuntimeError: The objective is negative sampling alone.
        """
        objective = get_objective(self)
        self._require("score", objective.has_nodes or objective.is_softmax, "a softmax objective")
        if objective.has_nodes:  # gensim's scorer reads raw memory, so it gets checked arrays.
            ensure_paths(self.wv)
            self.wv.vectors, self.syn1 = get_matrix(self, "inputs"), get_matrix(self, "nodes")
            return super().score(sentences, total_sentences, chunksize, queue_factor, report_delay)
        return -self._compute_losses(islice(sentences, total_sentences))[0].astype(np.float32)

    def perplexity(self, sentences: Sentences) -> float:
        """Compute the perplexity of text under the full softmax.

        Args:
            sentences: An iterable of token sequences. Unknown words are ignored.

        Returns:
            A value that is comparable among models with the same vocabulary, window and `sg`.

        Raises:
            RuntimeError: The objective is not a softmax.
            ValueError: No sentence holds two known words.
        """
        self._require("perplexity", get_objective(self).is_softmax, "a softmax objective")
        loss, prediction_count = self._compute_losses(sentences).sum(1)
        if not prediction_count:
            raise InvalidValueError("No sentence holds two known words, so nothing is predicted.")
        return math.exp(loss / prediction_count)

    def _compute_losses(self, sentences: Sentences) -> Array:
        from .adapter.likelihood import iter_sentence_losses

        return np.hstack(list(iter_sentence_losses(self, read_sentences(sentences))))

    def _require(self, feature: str | Argument, is_met: bool, requirement: str) -> None:
        if not len(self.wv):
            raise InvalidStateError(feature, " needs a vocabulary. Call build_vocab first.")
        if not is_met:
            objective = Argument("objective", self.objective)
            raise InvalidStateError(feature, f" needs {requirement}, not ", objective, ".")

    # Export and import

    def to_keyed_vectors(self, embedding: str = "input", normalize: bool = False) -> KeyedVectors:
        """Copy vectors out of the model.

        Args:
            embedding: "input", "output", or their "average".
            normalize: Scale each vector to unit length.

        Returns:
            Vectors that share no memory with the model.

        Raises:
            ValueError: `embedding` is not one of those names.
            RuntimeError: It needs output vectors, and the model has none.
        """
        names = {"input": ["inputs"], "output": ["outputs"], "average": ["inputs", "outputs"]}
        argument = Argument("embedding", embedding)
        if embedding not in names:
            raise InvalidValueError(argument, f" must be one of {', '.join(names)}.")
        has_rows = get_objective(self).has_outputs or embedding == "input"
        self._require(argument, has_rows, "an objective with output vectors")
        matrices = [get_matrix(self, name) for name in names[embedding]]
        vectors = np.asarray(sum(matrices)) / np.float32(len(matrices))
        if normalize:
            norms = np.linalg.norm(vectors, axis=1, keepdims=True)
            np.divide(vectors, norms, out=vectors, where=norms > 0)
        kv = KeyedVectors._from_rows(list(self.wv.index_to_key), vectors)
        kv.expandos = {name: values.copy() for name, values in self.wv.expandos.items()}
        return kv

    def to_torch(self) -> "CBOWSoftmax | SkipgramSoftmax":
        """Copy the weights and the bias into a torch module.

        Returns:
            The module for the model's `sg`, with rows in the order of `wv.index_to_key`.

        Raises:
            RuntimeError: The model has no output vectors.
        """
        self._require("to_torch", get_objective(self).has_outputs, "output vectors")
        from .adapter.modules import convert_to_module

        return convert_to_module(self)

    @classmethod
    def from_torch(
        cls,
        module: "CBOWSoftmax | SkipgramSoftmax",
        words: Iterable[Any],
        counts: Iterable[int] | Mapping[Any, int] | None = None,
    ) -> Self:
        """Build a model from a torch module.

        Args:
            module: Its weights and bias are copied.
            words: The key of each row, in order.
            counts: Each word's count, in order or as a mapping. They guide the sampling in further
                training. By default, all words count alike.

        Returns:
            A model that can be queried, saved and trained further.

        Raises:
            TypeError: `module` is of another class.
            ValueError: The numbers of rows, words and counts differ.
        """
        from .adapter.modules import convert_from_module

        return convert_from_module(cls, module, words, counts)

    @classmethod
    def from_pretrained(
        cls,
        vectors: "KeyedVectors | FilePath",
        sentences: Sentences | None = None,
        corpus_file: FilePath | None = None,
        *,
        lockf: float = 1.0,
        **options: Any,
    ) -> Self:
        """Fine-tune word vectors on a corpus, and add its new words to them.

        The output vectors are first fitted to the frozen pretrained ones, and predict the new
        words' vectors. All then train at gensim's small learning rate. Words absent from the corpus
        keep their exact bits.

        Args:
            vectors: `KeyedVectors`, which stay unchanged, or the path of a vectors or model file.
            sentences: The corpus, as in the constructor.
            corpus_file: In place of `sentences`, the path of a text file.
            lockf: Scales the steps of known words, from 0, which freezes them, to 1.
            options: The constructor's other arguments. `min_count` and `max_final_vocab` apply to
                the new words only.

        Returns:
            The trained model: the pretrained keys in their order, and then the new words.

        Raises:
            ValueError: `lockf` is out of range, or `vector_size` differs from that of `vectors`.
            TypeError: `vectors` is of another type, or there is no corpus.
        """
        if not 0 <= lockf <= 1:
            raise InvalidValueError(Argument("lockf", lockf), " must be from 0 to 1.")
        source = CorpusSource.resolve(sentences, corpus_file)
        pretrained = resolve_vectors(vectors, options.pop("vector_size", None))
        callbacks, trim_rule = options.pop("callbacks", ()), options.pop("trim_rule", None)
        model = cls(vector_size=pretrained.vector_size, **options)
        initialize_from_vectors(model, pretrained, source, lockf, trim_rule)
        model.train(
            source, total_examples=model.corpus_count, epochs=model.epochs, callbacks=callbacks
        )
        return model

    def _load_specials(self, *args: Any, **kwargs: Any) -> None:
        super()._load_specials(*args, **kwargs)
        migrate_attributes(self.__dict__)
        check_version(self.torch_state)
        # These belong to the process and the machine that trained it.
        self.distributed, self.checkpoint = False, None
        self.device = "cpu" if self.device == "cpu" else "auto"

"""The `train` command."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gensim.models.callbacks import CallbackAny2Vec

from ..corpus.files import find_corpus_files
from ..corpus.sources import CorpusSource
from ..corpus.text_corpus import TextCorpus
from ..errors import Argument, InvalidValueError
from ..model import Word2Vec
from ..parallel import get_cpu_count
from . import files
from .options import MODEL_OPTIONS

_OBJECTIVE_OPTIONS = ("objective", "hs", "negative", "ns_exponent")
# A saved model's weights and random state depend on these.
_FIXED_OPTIONS = ("vector_size", "sg", "cbow_mean", "seed", *_OBJECTIVE_OPTIONS)


@dataclass
class _OutputWriter(CallbackAny2Vec):
    """Writes the output before the checkpoint is removed, so a failed write loses no training."""

    options: Namespace
    output_format: str
    corpus: TextCorpus

    def on_train_end(self, model: Word2Vec) -> None:
        options = self.options
        model.progress = None  # A saved model must not pass this run's setting on to scripts.
        files.save_output(model, options.output, self.output_format, options.embedding)
        if options.quiet:
            return
        if count := self.corpus.missing_count:
            print(f"Skipped {count:,} missing values of {options.field!r}", file=sys.stderr)
        size = f"{len(model.wv):,} words of {model.vector_size} dimensions"
        print(f"Wrote {size} to {options.output}", file=sys.stderr)


def run_train(options: Namespace) -> None:
    """Train a new model, fine-tune pretrained vectors, or continue a saved model."""
    corpus = _make_corpus(options)
    output_format = files.resolve_output_format(options)
    _check_paths(options, corpus, output_format)
    arguments = {
        name: value for name in MODEL_OPTIONS if (value := getattr(options, name)) is not None
    }
    if options.fused is not None:
        arguments["fused"] = bool(options.fused)
    arguments["progress"] = not options.quiet
    initial = None if options.vectors is None else files.load_input(options)
    _check_model_options(options, arguments, initial)
    with _join_torchrun(arguments) as rank:
        callbacks = [_OutputWriter(options, output_format, corpus)] if rank == 0 else []
        if initial is None:
            Word2Vec(corpus, callbacks=callbacks, **arguments)
        elif isinstance(initial, Word2Vec):
            _continue_training(initial, corpus, arguments, callbacks)
        else:
            lockf = 1.0 if options.lockf is None else options.lockf
            vectors = getattr(initial, "wv", initial)
            Word2Vec.from_pretrained(vectors, corpus, lockf=lockf, callbacks=callbacks, **arguments)


def _make_corpus(options: Namespace) -> TextCorpus:
    sources = [sys.stdin.buffer if name == "-" else name for name in options.corpus]
    return TextCorpus(
        find_corpus_files(sources, exclude=options.checkpoint),
        field=options.field,
        format=options.format,
        encoding=options.encoding,
        tokenized=options.tokenized,
        paragraphs=options.paragraphs,
        phrases=options.phrases,
    )


def _check_paths(options: Namespace, corpus: TextCorpus, output_format: str) -> None:
    inputs = list(corpus.files)
    if options.vectors and output_format != "model":  # A model may be updated in place.
        inputs.append(Path(options.vectors))
    files.check_output(options.output, inputs)
    if options.checkpoint and Path(options.checkpoint).resolve() == Path(options.output).resolve():
        raise InvalidValueError(Argument("checkpoint"), " and the output must be different files.")


def _check_model_options(options: Namespace, arguments: dict[str, Any], initial: Any) -> None:
    """Reject, before any training, the options that cannot take effect."""
    if options.lockf is not None and (initial is None or isinstance(initial, Word2Vec)):
        raise InvalidValueError(
            *(Argument("lockf"), " applies only when ", Argument("vectors")),
            " names pretrained vectors, not a saved model.",
        )
    if isinstance(initial, Word2Vec):
        model = initial
        if name := next((name for name in _FIXED_OPTIONS if name in arguments), None):
            raise InvalidValueError(
                Argument(name), f" does not apply to the saved model {options.vectors}. Omit it."
            )
    else:
        model = Word2Vec(
            **{name: arguments[name] for name in arguments.keys() & _OBJECTIVE_OPTIONS}
        )
    if options.embedding != "input" and not model.negative:
        raise InvalidValueError(
            Argument("embedding", options.embedding),
            " needs output vectors, which hierarchical softmax does not have.",
        )


def _continue_training(
    model: Word2Vec, corpus: TextCorpus, arguments: dict[str, Any], callbacks: list[_OutputWriter]
) -> None:
    for name, value in arguments.items():
        setattr(model, name, value)
    model.min_alpha_yet_reached = model.alpha  # The schedule restarts on purpose: do not warn.
    source = CorpusSource(corpus)  # One read serves both calls.
    model.build_vocab(source, update=True)
    model.train(source, total_examples=model.corpus_count, epochs=model.epochs, callbacks=callbacks)


@contextmanager
def _join_torchrun(arguments: dict[str, Any]) -> Iterator[int]:
    """Join torchrun's process group if there is one, update `arguments`, and yield the rank."""
    if not {"LOCAL_RANK", "LOCAL_WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
        arguments.setdefault("workers", get_cpu_count())
        yield 0
        return
    from ..training.distributed import join_torchrun_group

    arguments.setdefault("workers", max(get_cpu_count() // int(os.environ["LOCAL_WORLD_SIZE"]), 1))
    arguments["distributed"] = True
    with join_torchrun_group(arguments.get("device", "cpu")) as rank:
        yield rank

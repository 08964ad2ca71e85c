"""Check each GPU against the CPU, and time every core count and GPU beside gensim.

python -m benchmarks.hardware CORPUS

CORPUS holds one tokenized sentence per line. To end within five minutes, gensim gets a time budget:
a row whose estimate exceeds it says so, and shows only this package.
"""

import argparse
import logging
import sys
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from gensim.test.utils import lee_corpus_list

from w2v_gensim import Word2Vec
from w2v_gensim.corpus.sources import CorpusSource
from w2v_gensim.parallel import get_cpu_count
from w2v_gensim.training import hyperparameters

from .measures import score_test_sets
from .race import ARCHITECTURES, GensimWord2Vec, time_training, warm_up
from .tables import format_scores, print_header, print_row
from .timing import time_call

BUDGET_SECONDS = 200
TOLERANCE = 0.02  # on the relative difference of the weights, which bfloat16 dominates
OBJECTIVES = {
    "softmax": {"objective": "softmax"},
    "sampled softmax": {},
    "negative sampling": {"negative": 5},
    "hierarchical softmax": {"hs": 1, "negative": 0},
    "hierarchical and negative": {"hs": 1, "negative": 5},
}


def list_gpus() -> list[str]:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return gpus + ["mps"] * torch.backends.mps.is_available()


def check_device(device) -> bool:
    """Train the torch implementation on `device` and the CPU's default on the same batches."""
    differences = []
    print_header(f"{device} against the CPU", *ARCHITECTURES)
    with patch.object(hyperparameters, "compute_batch_size", return_value=2048):
        for name, options in OBJECTIVES.items():
            for sg in ARCHITECTURES.values():
                train = partial(Word2Vec, lee_corpus_list, sg=sg, epochs=2, workers=1, **options)
                actual, expected = train(device=device, fused=False).wv.vectors, train().wv.vectors
                differences.append(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
            print_row(name, *(f"{difference:.1e}" for difference in differences[-2:]))
    return all(difference < TOLERANCE for difference in differences)


def time_transfer(model, device) -> float:
    """Time the copies of one call: the weights in both directions, and each epoch's tokens."""
    arrays = [torch.from_numpy(array) for array in (model.wv.vectors, model.syn1neg)]
    tokens = torch.zeros(model.corpus_total_words, dtype=torch.int32)

    def copy_all():
        for _ in range(model.epochs):
            tokens.to(device)
        for array in arrays:
            array.copy_(array.to(device))

    return time_call(copy_all).seconds


def time_phases(path, **options):
    """Return the seconds of reading, transfer and the rest of training, and the model."""
    model, source = Word2Vec(**options), CorpusSource.resolve(None, path)
    reading = time_call(model.build_vocab, source).seconds
    training = time_call(model.train, source, total_examples=1, epochs=model.epochs).seconds
    transfer = 0 if model.device == "cpu" else time_transfer(model, model.device)
    return reading, transfer, training - transfer, model


def compare_speed(path, gpus) -> None:
    """Go from the fastest configuration to the slowest, while the time budget lasts."""
    core_count = get_cpu_count()
    core_counts = sorted({core_count, *(1 << n for n in range(core_count.bit_length()))})[::-1]
    columns = "Reading", "Transfer", "Training", "Words/s", "Scores"
    print_header("Device", *columns, "gensim", "Speed-up", "gensim's scores")
    remaining, stock_timings = BUDGET_SECONDS, {}
    for device, workers in [(gpu, core_count) for gpu in gpus] + [("cpu", n) for n in core_counts]:
        for name, sg in ARCHITECTURES.items():
            label = f"{device}, {workers} cores, {name}"
            if remaining <= 0:
                print_row(label, "past the time budget")
                continue
            *phases, model = time_phases(path, sg=sg, device=device, workers=workers)
            remaining -= sum(phases)
            cells = [f"{seconds:.2f} s" for seconds in phases]
            cells.append(f"{model.epochs * model.corpus_total_words / sum(phases[1:]) / 1e6:.1f}M")
            cells.append(format_scores(score_test_sets(model.wv)))
            # gensim takes up to about 2 microseconds per word and core in CBOW, and 6 in skip-gram.
            estimate = model.epochs * model.corpus_total_words * (2e-6, 6e-6)[sg] / min(workers, 8)
            if (workers, sg) not in stock_timings and estimate < 0.7 * remaining:
                timing = time_training(GensimWord2Vec, corpus_file=path, sg=sg, workers=workers)
                stock_timings[workers, sg], remaining = timing, remaining - timing.seconds
            if timing := stock_timings.get((workers, sg)):
                cells += [f"{timing.seconds:.1f} s", f"{timing.seconds / sum(phases):.1f}x"]
            cells.append(format_scores(timing.result) if timing else "past the time budget")
            print_row(label, *cells)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    path, gpus = parser.parse_args().corpus, list_gpus()
    logging.disable(logging.WARNING)
    warm_up()
    results = [check_device(device) for device in gpus or ["cpu"]]
    compare_speed(path, gpus)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

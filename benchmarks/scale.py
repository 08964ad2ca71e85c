"""How time and memory scale with the corpus, threads, concurrent jobs and processes. Linux only."""

import multiprocessing
import os
import re
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from w2v_gensim import Word2Vec
from w2v_gensim.parallel import get_cpu_count

from . import corpora
from .race import ARCHITECTURES, MODEL_CLASSES, GensimWord2Vec, time_training, warm_up
from .tables import print_header, print_row
from .timing import (
    Timing,
    compare_timings,
    print_comparison,
    print_comparison_header,
    run_in_process,
    time_call,
)
from .training import LineIterable, time_constructor


def get_megabytes() -> float:
    """This process's memory, without pages of files, which the system can drop."""
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def measure_epoch(cls, path, **options):
    """Return the seconds in all and in the epoch, and the peak megabytes."""
    is_finished, samples = threading.Event(), []

    def sample_memory():
        while not is_finished.wait(0.02):
            samples.append(get_megabytes())

    if cls is Word2Vec:
        warm_up()
    threading.Thread(target=sample_memory, daemon=True).start()
    options |= {"corpus_file": str(path), "epochs": 1, "workers": get_cpu_count()}
    seconds, model = time_call(cls, **options)
    is_finished.set()
    return f"{seconds:.1f} s", f"{model.total_train_time:.1f} s", f"{max(samples):,.0f} MB"


def measure_growth(texts, output_directory, repeats):
    print_header("One CBOW epoch", "End to end", "Epoch", "Peak memory")
    path, text = output_directory / "repeated.txt", (texts / "dictionary.txt").read_bytes()
    for copy_count in (2, 20):  # `min_count` keeps the vocabulary the same.
        with path.open("wb") as file:
            file.writelines([text] * copy_count)
        cells = run_in_process(measure_epoch, Word2Vec, path, min_count=5 * copy_count)
        print_row(f"dictionary, {copy_count} times", *cells)
    corpora.write_corpus(path, corpora.iter_zipf_sentences(6_000_000, 10**6))
    for cls in MODEL_CLASSES:
        name = "6M tokens, a million words" + ", gensim" * (cls is GensimWord2Vec)
        print_row(name, *run_in_process(measure_epoch, cls, path, min_count=1))


def compare_thread_counts(texts, output_directory, repeats):
    print_comparison_header(sides=("One thread", "Two"))
    for name, sg in ARCHITECTURES.items():
        train = partial(time_call, Word2Vec, corpus_file=texts / "prose.txt", sg=sg)
        compare_timings(f"prose, {name}", *(partial(train, workers=n) for n in (1, 2)), repeats)


def run_synchronized(function, count):
    """Return the slowest `function(index, barrier)` of `count` new processes."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(count, context) as executor:
        return max(executor.map(function, range(count), [manager.Barrier(count)] * count))


def run_job(cls, options, index, barrier) -> Timing:
    if cls is Word2Vec:
        warm_up()
    barrier.wait()
    return time_constructor(cls, **options)


def compare_concurrent_jobs(texts, output_directory, repeats):
    """Two new processes at once, each with `workers` equal to the number of cores."""
    print_comparison_header()
    for corpus, sentences in (
        ("2M tokens of prose", islice(LineIterable(texts / "prose.txt"), 72_000)),
        ("2M tokens of 100 words", corpora.iter_zipf_sentences(2_000_000, 100)),
    ):
        path = str(corpora.write_corpus(output_directory / "corpus.txt", sentences))
        for name, sg in ARCHITECTURES.items():
            jobs = (partial(run_job, cls, {"corpus_file": path, "sg": sg}) for cls in MODEL_CLASSES)
            sides = (partial(run_synchronized, job, 2) for job in jobs)
            compare_timings(f"Two jobs at once, {corpus}, {name}", *sides, repeats)


def run_rank(store_path, options, rank, barrier) -> Timing:
    import torch.distributed as dist

    os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[rank]])
    warm_up()
    dist.init_process_group("gloo", f"file://{store_path}", world_size=barrier.parties, rank=rank)
    barrier.wait()
    try:
        return time_training(Word2Vec, workers=1, **options)
    finally:
        dist.destroy_process_group()


def compare_process_counts(texts, output_directory, repeats):
    """One core for each process. Two virtual cores may be less than twice as fast as one, so the
    second baseline is one process while the other core runs an independent copy of it."""

    def train(rank_count, distributed, sg):
        options = {"corpus_file": texts / "dictionary.txt", "sg": sg, "distributed": distributed}
        with tempfile.TemporaryDirectory() as directory:
            return run_synchronized(
                partial(run_rank, Path(directory, "store"), options), rank_count
            )

    print_comparison_header("Scores of one", "Scores of two", sides=("One process", "Two"))
    for name, sg in ARCHITECTURES.items():
        sides = (1, False), (2, False), (2, True)
        rounds = [[train(*side, sg) for side in sides] for _ in range(repeats)]
        print_comparison(f"{name}, other core idle", [r[::2] for r in rounds], has_scores=True)
        print_comparison(f"{name}, other core busy", [r[1:] for r in rounds], has_scores=True)

"""Compares the speed of searching, loading and saving vectors with gensim's."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors as GensimKeyedVectors
from gensim.test.utils import datapath

from w2v_gensim import CosineSimilarity, KeyedVectors

from .timing import compare_timings, print_comparison_header, time_call

Workload = Callable[[], object]


def compare_vectors(texts, output_directory, repeats):
    print_comparison_header()
    for work, *sides in _iter_comparisons(
        output_directory, word_count=100_000, size=100, query_count=2000
    ):
        compare_timings(work, *(partial(time_call, side) for side in sides), repeats)


def _iter_comparisons(
    directory: Path, word_count: int, size: int, query_count: int
) -> Iterator[tuple[str, Workload, Workload]]:
    lines = Path(datapath("questions-words.txt")).read_text().lower().splitlines()
    questions = [line for line in lines if not line.startswith(":")]
    questions = questions[:: max(1, len(questions) // query_count)][:query_count]
    analogies = directory / "questions.txt"
    analogies.write_text("\n".join([": all", *questions]))

    keys = sorted({word for question in questions for word in question.split()})
    keys += [f"word{row}" for row in range(len(keys), word_count)]
    weights = np.random.default_rng(0).normal(scale=0.3, size=(len(keys), size))
    gensim_kv, kv = GensimKeyedVectors(size), KeyedVectors(size)
    for side in (gensim_kv, kv):
        side.add_vectors(keys, weights)
        side.expandos["count"] = np.arange(len(keys), 0, -1)

    query_keys = keys[:query_count]
    yield (
        f"`get_synonyms`, {len(query_keys):,} words, against a `most_similar` loop",
        lambda: [gensim_kv.most_similar(word) for word in query_keys],
        lambda: CosineSimilarity.from_keyed_vectors(kv).get_synonyms(query_keys),
    )
    yield (
        f"`evaluate_word_analogies`, {len(questions):,} questions",
        partial(gensim_kv.evaluate_word_analogies, analogies),
        partial(kv.evaluate_word_analogies, analogies),
    )
    token_ids = np.random.default_rng(0).zipf(1.2, (5000, 50)) % (len(keys) + 1)
    documents = np.array([*keys, "unknown"], object)[token_ids].tolist()
    yield (
        f"`get_mean_vectors`, {len(documents):,} documents, against a `get_mean_vector` loop",
        lambda: [gensim_kv.get_mean_vector(document) for document in documents],
        partial(kv.get_mean_vectors, documents),
    )
    for name, binary in (("Text", False), ("Binary", True)):
        path = str(directory / name)
        kv.save_word2vec_format(path, binary=binary)
        yield (
            f"{name} format: load",
            partial(GensimKeyedVectors.load_word2vec_format, path, binary=binary),
            partial(KeyedVectors.load_word2vec_format, path, binary=binary),
        )
        yield (
            f"{name} format: save",
            partial(gensim_kv.save_word2vec_format, f"{path}.gensim", binary=binary),
            partial(kv.save_word2vec_format, f"{path}.w2v_gensim", binary=binary),
        )

    def start_and_query(package: str) -> None:
        script = (
            f"from {package} import KeyedVectors as K; "
            f"K.load_word2vec_format({path!r}, binary=True).most_similar({keys[0]!r})"
        )
        subprocess.run([sys.executable, "-c", script], check=True)

    yield (
        "Import, load binary vectors, one query",
        partial(start_and_query, "gensim.models"),
        partial(start_and_query, "w2v_gensim"),
    )

"""Sweep the settings beside gensim, on seeded tasks with known answers.

python -m benchmarks.sweep [KJV]

Each setting varies alone on each task, for both architectures and every objective, and then in
random combinations. With KJV, the path of `kjv.txt`, twin retrieval on real text is a task too.
It prints the points that are more than `TOLERANCE` below gensim, and fails if there are any.
"""

import logging
import random
import sys
from functools import cache, partial

import numpy as np

from . import corpora
from .race import MODEL_CLASSES
from .tables import print_header, print_row

TOLERANCE = 0.03

TOPIC_TASKS = {
    "noisy": {},
    "skewed": {"sentence_count": 10_000, "stop_share": 0.6},
    "logs": {"sentence_count": 5000, "length": 20, "topic_count": 8, "topic_size": 6}
    | {"noise": 0.2, "stop_share": 0.9, "stop_count": 2},
    "long": {"sentence_count": 600, "length": 100},
    "wide": {"sentence_count": 10_000, "topic_count": 100, "topic_size": 40, "noise": 0.2},
}
OBJECTIVES = [{}, {"negative": 5}, {"hs": 1, "negative": 0}]
VALUES = {
    "negative": [1, 15, 50],
    "ns_exponent": [-0.5, 0, 1],
    "sample": [0, 1e-4, 1e-5],
    "window": [1, 2, 20, 50],
    "epochs": [1, 2, 30, 100],
    "call_count": [5, 30],  # calls of train(epochs=1)
    "cbow_mean": [0],
    "alpha": [0.005, 0.1, 0.5],
    "vector_size": [4, 16, 300],
    "workers": [3, 32],
}
REPORTED_FAILURES = [
    ("skewed", {"sg": 1, "negative": 15, "sample": 0, "epochs": 3}),
    ("logs", {"sg": 1, "negative": 5, "sample": 0}),
    ("noisy", {"call_count": 30}),
    ("noisy", {"call_count": 30, "negative": 5}),
    ("noisy", {"epochs": 30, "negative": 5}),
    ("long", {"window": 20, "cbow_mean": 0, "negative": 5}),
]


@cache
def load_task(name):
    """Return the sentences and the scoring function of a topic task, or of twins in a file."""
    if name in TOPIC_TASKS:
        return corpora.make_topic_corpus(**TOPIC_TASKS[name]), corpora.score_topics
    with open(name) as file:
        sentences, (words,) = corpora.add_twins(list(map(str.split, file)), [(40, 1000)])
    return sentences, partial(corpora.score_twins, words=words)


def score_point(cls, task, call_count=None, **options):
    sentences, score = load_task(task)
    model = cls(None if call_count else sentences, **{"workers": 1, "vector_size": 50} | options)
    if call_count:
        model.build_vocab(sentences)
        for _ in range(call_count):
            model.train(sentences, total_examples=len(sentences), epochs=1)
    return score(model.wv) if np.isfinite(model.wv.vectors).all() else 0.0


def list_points(kjv_path=None, random_count=150):
    """Return (task, options) pairs. Each value meets each objective and architecture once."""
    generator, points = random.Random(0), list(REPORTED_FAILURES)
    bases = [{"sg": sg, **objective} for sg in (0, 1) for objective in OBJECTIVES]
    points += [(task, base) for task in TOPIC_TASKS for base in bases]
    variations = [{name: value} for name, values in VALUES.items() for value in values]
    for base in bases:
        for variation in variations:
            if not ("cbow_mean" in variation and base["sg"]):
                points.append((generator.choice(list(TOPIC_TASKS)), base | variation))
    for _ in range(random_count):
        names = generator.sample(sorted(VALUES), 3)
        options = generator.choice(bases) | {name: generator.choice(VALUES[name]) for name in names}
        if estimate_cost(options) <= 100:
            points.append((generator.choice(list(TOPIC_TASKS)), options))
    if kjv_path:
        for variation in {}, {"sample": 0}, {"negative": 15}, {"window": 1}, {"sample": 1e-5}:
            points += [(kjv_path, base | variation | {"epochs": 2}) for base in bases]
    return points


def estimate_cost(options):
    """gensim's time, in epochs of default CBOW."""
    pair_count = options.get("window", 5) * 0.6 if options["sg"] else 1
    row_count = max(options.get("negative", 5), 5) / 5 * (1 + (options.get("vector_size", 0) > 100))
    return options.get("call_count", options.get("epochs", 5)) * pair_count * row_count


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    differences = []
    print_header("Task", "Settings", "gensim", "w2v-gensim")
    for task, options in list_points(*sys.argv[1:]):
        stock, ours = (score_point(cls, task, **options) for cls in MODEL_CLASSES)
        differences.append(ours - stock)
        if ours < stock - TOLERANCE:
            print_row(task, options, f"{stock:.3f}", f"{ours:.3f}")
    low, median = min(differences), np.median(differences)
    print(f"\n{len(differences)} points. Difference: lowest {low:+.3f}, median {median:+.3f}.")
    sys.exit(low < -TOLERANCE)

"""Score the vectors beside gensim's, on every measure.

python -m benchmarks.scoreboard DIRECTORY [TASK ...] [NAME=VALUE ...]

DIRECTORY holds what `benchmarks.texts` wrote. NAME=VALUE is an argument for both sides, such as
negative=5. Each cell is gensim's score, and then this package's.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from . import corpora, measures
from .race import ARCHITECTURES, MODEL_CLASSES, parse_setting
from .tables import print_header, print_row


class Task(NamedTuple):
    sentences: list[list[str]]
    score: Callable[[Any], dict[str, float]]


def load_text_task(name, directory, line_count=None, is_english=True) -> Task:
    """Real text with twins, none of which is a word of the test sets."""
    with open(directory / f"{name}.txt", encoding="utf-8") as file:
        sentences = list(map(str.split, islice(file, line_count)))
    ranges = (50, 1000), (12, 50)
    sentences, (frequent, rare) = corpora.add_twins(sentences, ranges, measures.read_test_words())

    def score(wv):
        wordsim, simlex, analogies = measures.score_test_sets(wv)
        results = {"similarity": (wordsim + simlex) / 2, "analogies": analogies}
        results |= {"tag probe": measures.score_tag_probe(wv), **measures.score_neighbors(wv)}
        return (results if is_english else {"rare": results["rare"]}) | {
            "frequent twins": corpora.score_twins(wv, frequent),
            "rare twins": corpora.score_twins(wv, rare),
        }

    return Task(sentences, score)


def load_session_task(directory) -> Task:
    sessions = corpora.make_sessions()
    return Task(
        sessions[20_000:], partial(corpora.score_next_items, held_out_sessions=sessions[:20_000])
    )


def load_walk_task(directory) -> Task:
    graph = corpora.make_graph()
    return Task(graph.walks, partial(corpora.score_graph, graph=graph))


TASK_GROUPS = {
    "Held out": {
        "anthology": partial(load_text_task, "anthology"),
        "brown": partial(load_text_task, "brown"),
        "spanish": partial(load_text_task, "spanish", is_english=False),
    },
    "Used in tuning": {
        "dictionary": partial(load_text_task, "dictionary"),
        "prose": partial(load_text_task, "prose"),
        "library": partial(load_text_task, "library"),
        "essays": partial(load_text_task, "essays"),
        "prose-1m": partial(load_text_task, "prose", line_count=30_000),
        "kjv": partial(load_text_task, "kjv"),
        "news": partial(load_text_task, "news"),
    },
    "Sessions": {"sessions": load_session_task},
    "Walks": {"walks": load_walk_task},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("arguments", nargs="*", metavar="TASK or NAME=VALUE")
    options = parser.parse_args()
    names = [argument for argument in options.arguments if "=" not in argument]
    settings = dict(parse_setting(argument) for argument in options.arguments if "=" in argument)
    for title, loaders in TASK_GROUPS.items():
        columns = []
        for name in [name for name in loaders if name in names or not names]:
            task = loaders[name](options.directory)
            for architecture, sg in ARCHITECTURES.items():
                arguments = {"sg": sg, "workers": 2} | settings
                stock, ours = (task.score(c(task.sentences, **arguments).wv) for c in MODEL_CLASSES)
                if not columns:
                    print_header(title, *(columns := list(ours)))
                cells = (f"{stock[c]:.3f} → {ours[c]:.3f}" if c in ours else "" for c in columns)
                print_row(f"{name}, {architecture}", *cells)


if __name__ == "__main__":
    main()

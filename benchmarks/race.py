"""Train beside gensim on a corpus, and print time and quality.

python -m benchmarks.race CORPUS [--repeats 3] [--device cuda] [NAME=VALUE ...]

CORPUS holds one tokenized sentence per line. NAME=VALUE is an argument for both sides, such as
negative=5. Times run from the call to the model, without imports and compilation.
"""

import argparse
import ast
from functools import partial

import gensim.models
from gensim.test.utils import datapath

from w2v_gensim import Word2Vec
from w2v_gensim.parallel import get_cpu_count

from .measures import score_test_sets
from .timing import Timing, compare_timings, print_comparison_header, time_call

ARCHITECTURES = {"CBOW": 0, "skip-gram": 1}
MODEL_CLASSES = GensimWord2Vec, _ = gensim.models.Word2Vec, Word2Vec
SCORE_COLUMNS = ("gensim's scores", "Our scores")


def warm_up(**options) -> None:
    """Import torch, Numba and pyarrow, and load the compiled kernels."""
    Word2Vec(corpus_file=datapath("lee_background.cor"), epochs=1, **options)


def time_training(cls, *args, **options) -> Timing:
    """Time the constructor on all cores, and score its vectors."""
    seconds, model = time_call(cls, *args, **{"workers": get_cpu_count()} | options)
    return Timing(seconds, score_test_sets(model.wv))


def compare_training(name, path, repeats, device="cpu", **options) -> None:
    stock, ours = (
        partial(time_training, c, corpus_file=str(path), **options) for c in MODEL_CLASSES
    )
    compare_timings(name, stock, partial(ours, device=device), repeats, has_scores=True)


def parse_setting(text: str):
    name, value = text.split("=")
    return name, ast.literal_eval(value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("settings", nargs="*", type=parse_setting, metavar="NAME=VALUE")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_intermixed_args()
    options, device = dict(arguments.settings), arguments.device
    warm_up(device=device)
    print("Scores are WordSim-353 / SimLex-999 / analogies.")
    print_comparison_header(*SCORE_COLUMNS)
    for name, sg in ARCHITECTURES.items():
        if options.get("sg", sg) == sg:
            compare_training(
                name, arguments.corpus, arguments.repeats, device, **options | {"sg": sg}
            )


if __name__ == "__main__":
    main()

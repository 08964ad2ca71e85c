"""Times two sides alternately, because a busy machine slows both alike."""

import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from .tables import format_scores, print_header, print_row


class Timing(NamedTuple):
    seconds: float
    result: Any = None


def time_call(function, *args, **kwargs) -> Timing:
    start_time = time.perf_counter()
    result = function(*args, **kwargs)
    return Timing(time.perf_counter() - start_time, result)


def run_in_process(function, *args, **kwargs):
    """Call `function` in a new process, where nothing is imported, cached or allocated yet."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(function, *args, **kwargs).result()


def print_comparison_header(*extra_columns, sides=("gensim", "w2v-gensim")) -> None:
    print_header("Work", *sides, "Speed-up", *extra_columns)


def compare_timings(name, baseline, candidate, repeats, has_scores=False) -> None:
    """Alternate two functions that return a `Timing`, and print their comparison."""
    print_comparison(name, [(baseline(), candidate()) for _ in range(repeats)], has_scores)


def print_comparison(name, rounds, has_scores=False) -> None:
    """Print the median times and ratio of pairs of `Timing`s, and each side's mean scores."""
    sides = list(zip(*rounds, strict=True))
    ratios = [baseline.seconds / candidate.seconds for baseline, candidate in rounds]
    cells = [f"{statistics.median(timing.seconds for timing in side):.3g} s" for side in sides]
    spread = f" ({min(ratios):.2g} to {max(ratios):.2g})" * (len(rounds) > 1)
    cells.append(f"{statistics.median(ratios):.{1 + (max(ratios) < 2)}f}x{spread}")
    for side in sides * has_scores:
        columns = zip(*(timing.result for timing in side), strict=True)
        cells.append(format_scores(map(statistics.mean, columns)))
    print_row(name, *cells)

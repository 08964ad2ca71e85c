"""Run the speed benchmarks, and print the tables of docs/performance.md.

python -m benchmarks.matrix DIRECTORY [SECTION ...] [--repeats 3]

DIRECTORY holds what `benchmarks.texts` wrote. Run nothing else meanwhile.
"""

import argparse
import logging
import tempfile
from pathlib import Path

from . import peers, scale, training, vectors
from .race import warm_up

SECTIONS = {
    "defaults": training.compare_defaults,
    "objectives": training.compare_objectives,
    "interfaces": training.compare_interfaces,
    "command": training.compare_command,
    "small": training.compare_small_corpora,
    "online": training.compare_online_calls,
    "walks": training.compare_walks,
    "vocabulary": training.compare_vocabulary,
    "vectors": vectors.compare_vectors,
    "growth": scale.measure_growth,
    "threads": scale.compare_thread_counts,
    "jobs": scale.compare_concurrent_jobs,
    "processes": scale.compare_process_counts,
    "peers": peers.compare_peers,
    "hardware": peers.measure_utilization,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_intermixed_args()
    logging.disable(logging.WARNING)
    warm_up()
    for run_section in [SECTIONS[name] for name in arguments.sections or SECTIONS]:
        with tempfile.TemporaryDirectory() as output_directory:
            run_section(arguments.directory, Path(output_directory), arguments.repeats)

"""Quality against time beside gensim and fastText, and the share of the CPU's peak FLOP/s."""

import subprocess
from functools import partial

from matplotlib.figure import Figure

from w2v_gensim import KeyedVectors, Word2Vec
from w2v_gensim.parallel import get_cpu_count
from w2v_gensim.training.hyperparameters import CANDIDATE_COUNT

from .measures import score_test_sets
from .race import ARCHITECTURES, GensimWord2Vec, time_training
from .tables import print_header, print_row
from .timing import Timing, time_call

PLOT_PATH = "quality-against-time.png"


def time_fasttext(output_directory, corpus_file, sg, epochs) -> Timing:
    """Without subwords, and with gensim's subsampling. Its time includes writing its files."""
    output = output_directory / "fasttext"
    command = ["fasttext", ("cbow", "skipgram")[sg], "-input", corpus_file, "-output", output]
    command += f"-maxn 0 -bucket 0 -t 0.001 -epoch {epochs} -thread {get_cpu_count()}".split()
    seconds, _ = time_call(subprocess.run, [*command, "-verbose", "0"], check=True)
    return Timing(seconds, score_test_sets(KeyedVectors.load_word2vec_format(f"{output}.vec")))


def compare_peers(texts, output_directory, repeats):
    """Also writes `PLOT_PATH` in the current directory."""
    trainers = {
        "w2v-gensim": partial(time_training, Word2Vec),
        "gensim": partial(time_training, GensimWord2Vec),
        "fastText": partial(time_fasttext, output_directory),
    }
    figure = Figure(figsize=(9, 3.6), dpi=110, layout="constrained")
    axes, path = figure.subplots(1, 2, sharey=True), str(texts / "dictionary.txt")
    print_header("Five epochs of the dictionary", "Time", "Scores")
    for ax, (name, sg) in zip(axes, ARCHITECTURES.items(), strict=True):
        for peer, train in trainers.items():
            timings = [train(corpus_file=path, sg=sg, epochs=epochs) for epochs in (1, 2, 5)]
            scores = " / ".join(f"{score:.3f}" for score in timings[-1].result)
            print_row(f"{name}, {peer}", f"{timings[-1].seconds:.1f} s", scores)
            points = [(timing.seconds, sum(timing.result[:2]) / 2) for timing in timings]
            ax.plot(*zip(*points, strict=True), marker="o", label=peer)
        ax.set(title=f"{name}: 1, 2 and 5 epochs", xlabel="seconds, end to end", xlim=(0, None))
    axes[0].set(ylabel="mean of WordSim-353 and SimLex-999")
    axes[1].legend()
    figure.savefig(PLOT_PATH)


def measure_utilization(texts, output_directory, repeats):
    """Set the epochs' multiply-adds on rows, without padding, against a float32 matrix product."""
    import torch

    torch.set_num_threads(get_cpu_count())
    matrix = torch.ones(2048, 2048)
    print_header("Epochs of the dictionary", "Arithmetic")
    for name, sg in ARCHITECTURES.items():
        peak = 2 * 2048**3 / min(time_call(torch.mm, matrix, matrix).seconds for _ in range(10))
        model = Word2Vec(corpus_file=texts / "dictionary.txt", sg=sg, workers=get_cpu_count())
        counts, thresholds = model.wv.expandos["count"], model.wv.expandos["sample_int"]
        center_rate = model.epochs * (counts * (thresholds / 2**32)).sum() / model.total_train_time
        # Three products with the candidates; two over CBOW's window and three with its target.
        row_count = 3 * CANDIDATE_COUNT + (3 * 2 * model.window if sg else 2 * 2 * model.window + 3)
        flops = 2 * row_count * model.vector_size * center_rate
        print_row(name, f"{flops / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s ({flops / peak:.0%})")

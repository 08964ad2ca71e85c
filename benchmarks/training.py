"""Training beside gensim: the default call, the other objectives, and each way to pass a corpus."""

import statistics
from functools import partial
from itertools import islice

from gensim.models.word2vec import LineSentence

from w2v_gensim import Word2Vec
from w2v_gensim.cli import main as run_command
from w2v_gensim.parallel import get_cpu_count

from . import corpora
from .race import (
    ARCHITECTURES,
    MODEL_CLASSES,
    SCORE_COLUMNS,
    GensimWord2Vec,
    compare_training,
    time_training,
)
from .timing import (
    Timing,
    compare_timings,
    print_comparison,
    print_comparison_header,
    run_in_process,
    time_call,
)


class LineIterable:
    """A user's own iterable, which is read again in each epoch."""

    def __init__(self, path):
        self.path = path

    def __iter__(self):
        with open(self.path) as file:
            yield from map(str.split, file)


def write_million_tokens(texts, output_directory) -> str:
    """Write the first million tokens or so of the prose, and return the file's path."""
    sentences = islice(LineIterable(texts / "prose.txt"), 30_000)
    return str(corpora.write_corpus(output_directory / "million.txt", sentences))


def time_constructor(cls, *args, **options) -> Timing:
    return Timing(time_call(cls, *args, workers=get_cpu_count(), **options).seconds)


def compare_defaults(texts, output_directory, repeats):
    """A new process's time includes importing torch and Numba and loading the cached kernels."""
    print_comparison_header(*SCORE_COLUMNS)
    for corpus in ("dictionary", "prose"):
        for name, sg in ARCHITECTURES.items():
            options = {"corpus_file": str(texts / f"{corpus}.txt"), "sg": sg}
            sides = [partial(time_training, cls, **options) for cls in MODEL_CLASSES]
            sides.append(partial(run_in_process, time_constructor, Word2Vec, **options))
            rounds = [[run() for run in sides] for _ in range(repeats)]
            print_comparison(f"{corpus}, {name}", [r[:2] for r in rounds], has_scores=True)
            print_comparison("in a new process", [r[::2] for r in rounds])


def compare_objectives(texts, output_directory, repeats):
    path = write_million_tokens(texts, output_directory)
    print_comparison_header(*SCORE_COLUMNS)
    variations = [{"negative": 5}, {"negative": 15}, {"hs": 1, "negative": 0}]
    for options in [*variations, {"vector_size": 300}, {"window": 15}]:
        description = ", ".join(f"{name}={value}" for name, value in options.items())
        for name, sg in ARCHITECTURES.items():
            compare_training(f"{name}, `{description}`", path, repeats, sg=sg, **options)


def compare_interfaces(texts, output_directory, repeats):
    """gensim takes no iterator, so its side of that row is the time to make a list and train."""
    path = write_million_tokens(texts, output_directory)
    sentences = list(LineIterable(path))
    print_comparison_header()
    for name, sg in ARCHITECTURES.items():
        stock, ours = (partial(time_constructor, cls, sg=sg) for cls in MODEL_CLASSES)
        rounds = {"list": [], "iterator": [], "`LineSentence`": [], "own iterable": []}
        for _ in range(repeats):
            list_timing, read_timing = stock(sentences), time_call(list, LineIterable(path))
            rounds["list"].append((list_timing, ours(sentences)))
            total = Timing(list_timing.seconds + read_timing.seconds)
            rounds["iterator"].append((total, ours(iter(LineIterable(path)))))
            for interface, cls in (
                ("`LineSentence`", LineSentence),
                ("own iterable", LineIterable),
            ):
                rounds[interface].append((stock(cls(path)), ours(cls(path))))
        for interface, timings in rounds.items():
            print_comparison(f"{name}, {interface}", timings)


def compare_command(texts, output_directory, repeats):
    """Both sides write binary vectors. The command also tokenizes, which gensim does not."""
    path, output = write_million_tokens(texts, output_directory), str(output_directory / "v.bin")

    def train_and_save(sg):
        model = GensimWord2Vec(corpus_file=path, sg=sg, workers=get_cpu_count())
        model.wv.save_word2vec_format(output, binary=True)

    print_comparison_header()
    for name, sg in ARCHITECTURES.items():
        ours = partial(time_call, run_command, ["train", path, "-o", output, "-q", f"--sg={sg}"])
        compare_timings(
            f"{name}, the command", partial(time_call, train_and_save, sg), ours, repeats
        )


def compare_small_corpora(texts, output_directory, repeats):
    verses = list(islice(LineIterable(texts / "kjv.txt"), 4000))
    few_words = list(corpora.iter_zipf_sentences(500_000, 100))
    print_comparison_header()
    for sentences, note in ((verses[:400], ""), (verses, ""), (few_words, " of 100 words")):
        for name, sg in ARCHITECTURES.items():
            sides = (partial(time_constructor, cls, sentences, sg=sg) for cls in MODEL_CLASSES)
            compare_timings(
                f"{sum(map(len, sentences)):,} tokens{note}, {name}", *sides, 3 * repeats
            )


def compare_online_calls(texts, output_directory, repeats):
    """The median time of `train` on one sentence of 20 tokens."""

    def time_calls(model, sentences):
        train = partial(model.train, total_examples=1, epochs=1)
        return Timing(statistics.median(time_call(train, [s]).seconds for s in sentences))

    print_comparison_header()
    for word_count in (10**5, 10**6):
        counts = {f"w{rank}": 5 + 10**7 // (rank + 1) for rank in range(word_count)}
        sentences = list(corpora.iter_zipf_sentences(word_count + 4000, word_count))[-200:]
        models = [cls(workers=get_cpu_count()) for cls in MODEL_CLASSES]
        for model in models:
            model.build_vocab_from_freq(counts)
        sides = (partial(time_calls, model, sentences) for model in models)
        compare_timings(f"`train` on one sentence, {word_count:,} words", *sides, repeats)


def compare_walks(texts, output_directory, repeats):
    """Scores are node classification / link retrieval."""
    graph = corpora.make_graph()

    def train(cls):
        options = {"sg": 1, "min_count": 0, "epochs": 1, "workers": get_cpu_count()}
        seconds, model = time_call(cls, graph.walks, **options)
        return Timing(seconds, list(corpora.score_graph(model.wv, graph).values()))

    print_comparison_header(*SCORE_COLUMNS)
    sides = (partial(train, cls) for cls in MODEL_CLASSES)
    compare_timings("Graph walks, skip-gram, `epochs=1`", *sides, repeats, has_scores=True)


def compare_vocabulary(texts, output_directory, repeats):
    dictionary = str(texts / "dictionary.txt")
    zipf = corpora.iter_zipf_sentences(6_000_000, 1_000_000)
    million_words = str(corpora.write_corpus(output_directory / "zipf.txt", zipf))

    def time_build(cls, corpus):
        return time_call(cls(workers=get_cpu_count()).build_vocab, **corpus)

    print_comparison_header()
    for name, corpus in (
        ("dictionary, file", {"corpus_file": dictionary}),
        ("dictionary, list", {"corpus_iterable": list(LineIterable(dictionary))}),
        ("a million distinct words, file", {"corpus_file": million_words}),
    ):
        sides = (partial(time_build, cls, corpus) for cls in MODEL_CLASSES)
        compare_timings(f"`build_vocab`: {name}", *sides, repeats)
    model, path = Word2Vec(), str(output_directory / "saved.model")
    model.build_vocab(corpus_file=dictionary)
    model.save(path)
    sides = (partial(time_call, cls.load, path) for cls in MODEL_CLASSES)
    compare_timings(f"`Word2Vec.load`, {len(model.wv):,} words", *sides, repeats)

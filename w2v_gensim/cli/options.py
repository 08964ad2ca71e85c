"""The command's options. Nothing slow is imported here."""

import argparse
from typing import Any, NoReturn

from .. import __version__

# Constructor arguments. An omitted option is not passed, so the library's default applies.
MODEL_OPTIONS: dict[str, tuple[type, str]] = {
    "vector_size": (int, "number of dimensions (100)"),
    "sg": (int, "1 for skip-gram, 0 for CBOW (0)"),
    "window": (int, "maximum distance of a context word (5)"),
    "min_count": (int, "drop words with a lower count (5)"),
    "epochs": (int, "number of passes over the corpus (5)"),
    "objective": (str, "softmax, sampled_softmax, negative or hierarchical (auto)"),
    "device": (str, "cpu, cuda, auto or any torch device (cpu)"),
    "checkpoint": (str, "file from which the same command resumes after an interruption"),
    "workers": (int, "number of threads (all cores)"),
    "sample": (float, "threshold for subsampling frequent words, or 0 (0.001)"),
    "alpha": (float, "initial learning rate (0.025)"),
    "min_alpha": (float, "final learning rate (0.0001)"),
    "seed": (int, "random seed (1)"),
    "hs": (int, "1 for hierarchical softmax (0)"),
    "negative": (int, "train by negative sampling, with this many negative samples"),
    "ns_exponent": (float, "exponent of the negative sampling distribution (0.75)"),
    "cbow_mean": (int, "1 to average CBOW's context vectors, 0 to sum them (1)"),
    "shrink_windows": (int, "1 to weight near context words more, 0 to weight all equally (1)"),
    "max_final_vocab": (int, "maximum vocabulary size"),
    "max_vocab_size": (int, "prune rare words while counting, to hold about this many"),
}

TRAIN_FORMATS = ("binary", "text", "kv", "model")
CONVERT_FORMATS = (*TRAIN_FORMATS, "projector", "static-embedding")

_OUTPUT_HELP = "a .bin, .txt, .vec, .kv or .model file, or any name with --format"
_LIST_OPTION: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


class _Parser(argparse.ArgumentParser):
    """Prints a usage error as one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _parse_positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    """Return the parser. Its result has the chosen command's options by name in `actions`."""
    parser = _Parser(prog="w2v-gensim", description="Train, query and convert word vectors.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_options in (
        ("train", "train vectors on text", _add_train_options),
        ("similar", "list the nearest neighbors of a word or a sum of words", _add_similar_options),
        ("evaluate", "score vectors on word similarity and analogies", _add_evaluate_options),
        ("convert", "write vectors in another format", _add_convert_options),
        ("plot", "plot words and their neighbors", _add_plot_options),
    ):
        command = subparsers.add_parser(name, help=summary, description=summary.capitalize() + ".")
        add_options(command)
        actions = {action.dest: action for action in command._actions if action.option_strings}
        command.set_defaults(actions=actions)
    return parser


def _add_train_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="CORPUS", nargs="+", help="files, archives, directories, or - for stdin")
    add("-o", "--output", required=True, help=_OUTPUT_HELP)
    _add_output_options(parser, TRAIN_FORMATS)
    add("-q", "--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("reading CORPUS").add_argument
    add("--field", metavar="NAME", help="column or key of CSV, TSV, JSON Lines or Parquet files")
    add("--tokenized", action="store_true", help="split at whitespace only, and keep the case")
    add("--paragraphs", action="store_true", help="join lines up to a blank line")
    add("--phrases", action="store_true", help="join frequent word pairs, as in new_york")
    add("--encoding", default="utf-8", help="encoding of the corpus (UTF-8)")
    add(
        "--corpus-format",
        dest="format",
        choices=("text", "csv", "tsv", "jsonl", "parquet"),
        help="format of the corpus (detected)",
    )

    add = parser.add_argument_group("model").add_argument
    for name, (kind, summary) in MODEL_OPTIONS.items():
        metavar = None if kind is str else "N"
        add("--" + name.replace("_", "-"), type=kind, metavar=metavar, help=summary)
    add("--fused", type=int, choices=(0, 1), help="1 for the fused CPU kernel, 0 for torch (auto)")

    group = parser.add_argument_group("fine-tuning")
    add = group.add_argument
    add("--from", dest="vectors", metavar="PATH", help="pretrained vectors, or a saved model")
    add("--lockf", type=float, metavar="X", help="how far pretrained words may move, 0 to 1 (1)")
    _add_input_options(group, ["--input-format"], ["--input-encoding"])


def _add_similar_options(parser: argparse.ArgumentParser) -> None:
    _add_vectors_argument(parser, ["--format", "--input-format"])
    add = parser.add_argument
    add("words", metavar="WORD", nargs="+")
    add("--minus", metavar="WORD", **_LIST_OPTION, help="words to subtract")
    add("-n", "--topn", type=_parse_positive_int, default=10, help="number of neighbors (10)")
    add("--json", action="store_true", help="print JSON")


def _add_evaluate_options(parser: argparse.ArgumentParser) -> None:
    _add_vectors_argument(parser, ["--format", "--input-format"])
    add = parser.add_argument
    files: dict[str, Any] = {**_LIST_OPTION, "metavar": "FILE"}
    add("--pairs", **files, help="lines of two words and a score (WordSim-353 and SimLex-999)")
    add("--analogies", **files, help="lines of four words (Google's questions)")
    add("--json", action="store_true", help="print JSON")


def _add_convert_options(parser: argparse.ArgumentParser) -> None:
    _add_vectors_argument(parser, ["--input-format"])
    parser.add_argument(
        "output", metavar="OUT", help=f"{_OUTPUT_HELP}; .tsv is for TensorBoard's projector"
    )
    _add_output_options(parser, CONVERT_FORMATS)


def _add_plot_options(parser: argparse.ArgumentParser) -> None:
    _add_vectors_argument(parser, ["--format", "--input-format"])
    add = parser.add_argument
    add("words", metavar="WORD", nargs="+")
    add("-o", "--output", required=True, help="a .png, .svg, .pdf or .jpg file")
    add("-n", "--topn", type=_parse_positive_int, default=10, help="neighbors per word (10)")


def _add_vectors_argument(parser: argparse.ArgumentParser, format_flags: list[str]) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="a word2vec file, or a gensim pickle")
    _add_input_options(parser.add_argument_group("reading VECTORS"), format_flags, ["--encoding"])


def _add_input_options(group: Any, format_flags: list[str], encoding_flags: list[str]) -> None:
    add = group.add_argument
    add(
        *format_flags,
        dest="input_format",
        choices=("binary", "text", "pickle"),
        help="format of the vectors (detected)",
    )
    add(
        *encoding_flags,
        dest="input_encoding",
        metavar="ENCODING",
        default="utf8",
        help="encoding of a word2vec file (UTF-8)",
    )
    add(
        "--unicode-errors",
        choices=("strict", "ignore", "replace", "backslashreplace"),
        default="strict",
        help="handling of invalid bytes in a word2vec file (strict)",
    )
    add("--no-header", action="store_true", help="the text file has no header, as GloVe's")
    add("--limit", type=_parse_positive_int, metavar="N", help="read only the first N vectors")
    add("--trusted", action="store_true", help="allow a pickle to run code")


def _add_output_options(parser: argparse.ArgumentParser, formats: tuple[str, ...]) -> None:
    add = parser.add_argument
    add("--format", dest="output_format", choices=formats, help="output format (from the suffix)")
    add(
        "--embedding",
        choices=("input", "output", "average"),
        default="input",
        help="which of a model's vectors to write (input)",
    )

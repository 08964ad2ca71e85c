"""Reads, checks and writes the vectors files that a command names."""

import io
import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..corpus.formats import get_format_suffix
from ..errors import Argument, FileAccessError, InvalidValueError
from ..model import Word2Vec
from ..storage.locations import wrap_compression
from ..vectors import KeyedVectors
from ..vectors.loading import load_vectors_file
from ..vectors.projector import save_for_projector
from .messages import rename_arguments

_SUFFIX_FORMATS = {
    ".bin": "binary",
    ".txt": "text",
    ".vec": "text",
    ".kv": "kv",
    ".model": "model",
    ".tsv": "projector",
}


def load_input(options: Namespace) -> Any:
    """Return the model or the vectors in the file `options.vectors`."""
    with rename_arguments(format="input_format", encoding="input_encoding"):
        return load_vectors_file(
            options.vectors,
            format=options.input_format,
            encoding=options.input_encoding,
            unicode_errors=options.unicode_errors,
            limit=options.limit,
            no_header=options.no_header,
            trusted=options.trusted,
        )


def load_vectors(options: Namespace) -> KeyedVectors:
    """Return the vectors in the file `options.vectors`, which may hold a model."""
    loaded = load_input(options)
    return getattr(loaded, "wv", loaded)


def resolve_output_format(options: Namespace) -> str:
    """Return the format of `options.output`, from `--format` or else from its suffix."""
    choices = options.actions["output_format"].choices
    formats = {suffix: name for suffix, name in _SUFFIX_FORMATS.items() if name in choices}
    output_format = options.output_format or formats.get(get_format_suffix(options.output))
    if output_format is None:
        raise InvalidValueError(
            f"The format of {options.output} is unknown. End its name in {', '.join(formats)}, ",
            *("or pass ", Argument("output_format"), "."),
        )
    if output_format == "model" and options.embedding != "input":
        raise InvalidValueError(
            "A saved model holds all its vectors. Omit ", Argument("embedding"), "."
        )
    return output_format


def check_output(name: str, inputs: Iterable[object] = ()) -> None:
    """Raise unless the file `name` is writable and is none of the paths among `inputs`."""
    path = Path(name)
    if path.is_dir() or name.endswith(os.sep):
        raise InvalidValueError(f"{name} is a directory. Name a file to write.")
    existing_path = path if path.exists() else path.resolve().parent
    if not (path.exists() or existing_path.is_dir()):
        raise FileAccessError(f"Cannot write {name}: there is no directory {path.parent}.")
    if not os.access(existing_path, os.W_OK):
        raise FileAccessError(f"Cannot write {name}: permission denied.")
    input_paths = (item for item in inputs if isinstance(item, Path) and item.exists())
    if path.exists() and any(map(path.samefile, input_paths)):
        raise InvalidValueError(f"{name} is also an input. Name another file to write.")
    wrap_compression(io.BytesIO(), "wb", name).close()  # Raises if the compressor is missing.


def save_output(source: Any, name: str, output_format: str, embedding: str) -> None:
    """Write a model or vectors to `name`."""
    if not isinstance(source, Word2Vec):
        if output_format == "model":
            raise InvalidValueError(f"Cannot write the model {name}: the input has only vectors.")
        if embedding != "input":
            raise InvalidValueError(
                Argument("embedding", embedding), " needs a model, and the input has only vectors."
            )
        source = getattr(source, "wv", source)
    elif output_format != "model":
        source = source.to_keyed_vectors(embedding)
    match output_format:
        case "model" | "kv":
            source.save(name)
        case "projector":
            save_for_projector(source, name)
        case "static-embedding":
            source.save_static_embedding(name)
        case _:
            source.save_word2vec_format(name, binary=output_format == "binary")

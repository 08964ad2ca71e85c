"""Exports vectors as a static embedding model for model2vec and sentence-transformers."""

import json
import logging
import os
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import regex

from ..corpus.tokenization import WORD_PATTERN, tokenize
from ..errors import InvalidValueError, MissingDependencyError
from ..storage import Transaction
from .arrays import Array

try:
    import safetensors.numpy
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
except ImportError as error:
    raise MissingDependencyError(
        "A static embedding needs safetensors and tokenizers: install w2v-gensim[export]."
    ) from error

logger = logging.getLogger(__name__)

# `tokenize` cannot produce it, so it equals no exported key. Its row is zero.
UNKNOWN_TOKEN = "[UNK]"
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}
]
# A character class, which may contain others, or a Unicode property.
_CHARACTER_SET = regex.compile(r"(\[(?:[^\[\]]++|(?1))*\])|\\p\{[^}]*\}")
_CASED = r"[\p{Cased}--\p{Case_Ignorable}]"
_FINAL_SIGMA = rf"{_CASED}\p{{Case_Ignorable}}*\K\u03a3(?!\p{{Case_Ignorable}}*{_CASED})"


def save_static_embedding(
    keys: Sequence[Any], vectors: Array, directory: str | os.PathLike[str]
) -> list[Any]:
    """Write the model's files to `directory`, and return the keys that were omitted."""
    rows: dict[str, int] = {}
    omitted = []
    for row, key in enumerate(keys):
        if key is None:  # A preallocated row.
            continue
        token = str(key)
        if token not in rows and tokenize(token) == [token]:
            rows[token] = row
        else:
            omitted.append(key)
    if not rows:
        raise InvalidValueError(
            f"None of the {len(omitted):,} keys is a lower-case word that tokenize can produce, "
            "so a static embedding would encode every text as zeros."
        )
    embeddings = np.zeros((len(rows) + 1, vectors.shape[1]), np.float32)
    embeddings[1:] = vectors[list(rows.values())]
    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": vectors.shape[1],
        "normalize": False,
        "max_length": None,
    }
    side_files = {
        "model.safetensors": safetensors.numpy.save({"embeddings": embeddings}),
        "config.json": json.dumps(config, indent=2).encode(),
        "modules.json": json.dumps(_MODULES, indent=2).encode(),
    }
    output_directory = Path(directory).expanduser()
    output_directory.mkdir(parents=True, exist_ok=True)
    with Transaction(str(output_directory / "tokenizer.json")) as transaction:
        with transaction.open() as file:
            file.write(build_tokenizer(list(rows)).to_str().encode())
        for name, content in side_files.items():
            with transaction.open(str(output_directory / name)) as file:
                file.write(content)
    if omitted:
        logger.warning(
            "%s omits %d of %d keys, such as %s, because its tokenizer produces only lower-case "
            "words without punctuation",
            *(directory, len(omitted), len(omitted) + len(rows), ", ".join(map(repr, omitted[:5]))),
        )
    return omitted


def build_tokenizer(tokens: Sequence[str]) -> Tokenizer:
    """Return a tokenizer that splits as `tokenize` does, with ids from 1 for `tokens`."""
    vocabulary = {token: index for index, token in enumerate([UNKNOWN_TOKEN, *tokens])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token=UNKNOWN_TOKEN))
    tokenizer.normalizer = normalizers.Sequence(
        [
            # Unlike str.lower, Lowercase ignores context, and so never gives a final sigma.
            normalizers.Replace(Regex(_expand_character_sets(_FINAL_SIGMA)), "\u03c2"),
            normalizers.Lowercase(),
            normalizers.NFC(),
            normalizers.Replace("\u2019", "'"),
            normalizers.Replace("\xad", ""),
        ]
    )
    word_pattern = Regex(_expand_character_sets(WORD_PATTERN.pattern))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(word_pattern, "removed", invert=True)
    return tokenizer


@cache
def _expand_character_sets(pattern: str) -> str:
    """Rewrite each character set as code point ranges, which mean the same to every engine."""
    code_points = np.arange(sys.maxunicode + 1, dtype="<u4")
    alphabet = code_points.tobytes().decode("utf-32-le", "surrogatepass")

    def expand(character_set: regex.Match[str]) -> str:
        runs = regex.finditer(f"{character_set[0]}+", alphabet, regex.VERSION1)
        ranges = (rf"\x{{{run.start():x}}}-\x{{{run.end() - 1:x}}}" for run in runs)
        return f"[{''.join(ranges)}]"

    return _CHARACTER_SET.sub(expand, pattern)

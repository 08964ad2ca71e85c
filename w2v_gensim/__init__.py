"""word2vec trained in PyTorch, behind gensim's API."""

from typing import TYPE_CHECKING, Any

from .training import fork_detection  # noqa: F401  It must see every fork from now on.

if TYPE_CHECKING:
    from .corpus.text_corpus import TextCorpus
    from .corpus.tokenization import tokenize
    from .model import Word2Vec
    from .nn import CBOWSoftmax, SkipgramSoftmax
    from .patch import patch_gensim
    from .vectors import CosineSimilarity, KeyedVectors

__version__ = "0.2.0"
__all__ = [
    "CBOWSoftmax",
    "CosineSimilarity",
    "KeyedVectors",
    "SkipgramSoftmax",
    "TextCorpus",
    "Word2Vec",
    "patch_gensim",
    "tokenize",
]

# Name -> module. Importing torch or gensim takes a second, and `--help` needs neither.
LAZY_IMPORTS = {
    "CBOWSoftmax": "nn",
    "CosineSimilarity": "vectors",
    "KeyedVectors": "vectors",
    "SkipgramSoftmax": "nn",
    "TextCorpus": "corpus.text_corpus",
    "Word2Vec": "model",
    "patch_gensim": "patch",
    "tokenize": "corpus.tokenization",
}


def __getattr__(name: str) -> Any:
    from importlib import import_module

    if name not in LAZY_IMPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{LAZY_IMPORTS[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

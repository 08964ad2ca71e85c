"""Fine-tune pretrained vectors on 100,000 tokens of another domain, beside gensim's recipes.

python -m benchmarks.finetuning DIRECTORY VECTORS [VECTORS ...]

DIRECTORY holds what `benchmarks.texts` wrote. VECTORS is a word2vec file, or a model that gensim
saved, which is also updated six times.
"""

import logging
import sys
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from w2v_gensim import KeyedVectors, Word2Vec
from w2v_gensim.vectors.loading import load_vectors_file

from .measures import read_test_words, score_test_sets
from .race import ARCHITECTURES, MODEL_CLASSES
from .tables import print_header, print_row
from .training import LineIterable

# In the domain text, the first word replaces the second in half of its occurrences.
PLANTED_WORD, PLANTED_SENSE = "whale", "land"


def score_similarity(wv) -> float:
    return float(np.mean(score_test_sets(wv)[:2]))


def plant_sense(sentences):
    random = np.random.default_rng(0)
    return [
        [PLANTED_WORD if w == PLANTED_SENSE and random.random() < 0.5 else w for w in sentence]
        for sentence in sentences
    ]


def tune_by_intersection(cls, vectors, sentences, **options):
    """gensim's recipe: a joint vocabulary, `intersect_word2vec_format(lockf=1.0)` and `train`."""
    counts = Counter(word for sentence in sentences for word in sentence)
    model = cls(vector_size=vectors.vector_size, min_count=1, **options)
    new_counts = {word: count for word, count in counts.items() if count >= 5 or word in vectors}
    model.build_vocab_from_freq(dict.fromkeys(vectors.index_to_key, 1) | new_counts)
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    with tempfile.TemporaryDirectory() as directory:
        vectors.save_word2vec_format(path := f"{directory}/vectors.bin", binary=True)
        # gensim's own method cannot read a binary file under NumPy 2.3 and later.
        KeyedVectors.intersect_word2vec_format(model.wv, path, lockf=1.0, binary=True)
    model.train(sentences, total_examples=len(sentences), epochs=5)
    return model


def compare_recipes(name, original, sentences):
    """Remove 100 words of the domain text from the vectors first, and see where they return."""
    counts, test_words = Counter(w for sentence in sentences for w in sentence), read_test_words()
    candidates = [w for w, n in counts.items() if 10 <= n < 100 and w in original]
    removed = [word for word in candidates if word not in test_words and word != PLANTED_WORD][:100]
    vectors = original.vectors_for_all(w for w in original.index_to_key if w not in removed)

    def print_scores(label, wv):
        cosines = [wv.get_vector(w, True) @ original.get_vector(w, True) for w in removed]
        scores = score_similarity(wv), np.mean(cosines), wv.similarity(PLANTED_WORD, PLANTED_SENSE)
        print_row(label, *(f"{score:.3f}" for score in scores))

    print_header(name, "Word similarity", "Cosine of removed words", "Cosine with the new sense")
    print_scores("Pretrained", original)
    for architecture, sg in ARCHITECTURES.items():
        for side, cls in zip(("gensim's recipe", "The same here"), MODEL_CLASSES, strict=True):
            model = tune_by_intersection(cls, vectors, sentences, sg=sg, workers=1)
            print_scores(f"{side}, {architecture}", model.wv)
        model = Word2Vec.from_pretrained(vectors, sentences, sg=sg, workers=1)
        print_scores(f"`from_pretrained`, {architecture}", model.wv)


def compare_updates(path, sentences):
    print_header("Six vocabulary updates", "Word similarity")
    print_row("Pretrained", f"{score_similarity(Word2Vec.load(path).wv):.3f}")
    for side, cls in zip(("gensim", "w2v-gensim"), MODEL_CLASSES, strict=True):
        model = cls.load(path)
        for part in (sentences[index::6] for index in range(6)):
            model.build_vocab(part, update=True)
            model.train(part, total_examples=len(part), epochs=5)
        print_row(side, f"{score_similarity(model.wv):.3f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    verses = list(LineIterable(Path(sys.argv[1], "kjv.txt")))
    domain_sentences = plant_sense(islice(verses, 4000))
    for vectors_path in sys.argv[2:]:
        loaded = load_vectors_file(vectors_path)
        compare_recipes(Path(vectors_path).name, getattr(loaded, "wv", loaded), domain_sentences)
        if isinstance(loaded, Word2Vec):
            compare_updates(vectors_path, verses)

"""Train CBOW and skip-gram with the exact softmax, in the textbook recipe's shapes.

python examples/bible.py PATH [DIRECTORY]

PATH holds the King James Bible, one sentence a line, in lower case and best without stop words.
It may be compressed. Text and binary vectors are written to DIRECTORY (out).
"""

import argparse
from pathlib import Path

from w2v_gensim import CosineSimilarity, Word2Vec

RECIPE = {"objective": "softmax", "window": 2, "shrink_windows": False, "sample": 0, "min_count": 1}
SHAPES = {
    "cbow": ({"sg": 0, "vector_size": 50}, "input"),
    "skipgram": ({"sg": 1, "vector_size": 100}, "average"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", type=Path)
parser.add_argument("output_directory", type=Path, nargs="?", default=Path("out"))
options = parser.parse_args()
options.output_directory.mkdir(parents=True, exist_ok=True)

for name, (shape, embedding) in SHAPES.items():
    model = Word2Vec(corpus_file=options.path, **RECIPE, **shape)
    print(f"{name} loss:", " ".join(f"{loss:.3f}" for loss in model.loss_history))

    vectors = model.to_keyed_vectors(embedding, normalize=True)
    similarity = CosineSimilarity.from_keyed_vectors(vectors)
    for word in ("jesus", "christ"):
        _itself, *nearest = similarity.get_synonym(word, topK=11)
        print(f"  {word}:", ", ".join(f"{neighbor} {cosine:.2f}" for neighbor, cosine in nearest))

    vectors.save_word2vec_format(options.output_directory / f"bible_{name}.txt")
    vectors.save_word2vec_format(options.output_directory / f"bible_{name}.bin", binary=True)

"""List the words whose use differs most between two corpora.

python examples/compare_corpora.py FIRST SECOND

Each file holds one tokenized sentence a line.
"""

import argparse

import numpy as np
from scipy.linalg import orthogonal_procrustes

from w2v_gensim import Word2Vec

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", nargs=2)
parser.add_argument(
    "--min-count", type=int, default=30, help="the vectors of rarer words are mostly noise"
)
options = parser.parse_args()

first, second = (
    Word2Vec(corpus_file=path, sg=1).to_keyed_vectors(normalize=True) for path in options.corpus
)
shared = [
    word
    for word in first.index_to_key
    if all(
        word in kv and kv.get_vecattr(word, "count") >= options.min_count for kv in (first, second)
    )
]
if not shared:
    parser.error("the corpora have no frequent word in common; lower --min-count")

# Each training ends in its own orientation, so the first space is rotated to match the second.
rotation, _ = orthogonal_procrustes(first[shared], second[shared])
cosines = (first[shared] @ rotation * second[shared]).sum(1)

for row in np.argsort(cosines)[:10]:
    word = shared[row]
    before, after = (
        ", ".join(w for w, _ in kv.most_similar(word, topn=4)) for kv in (first, second)
    )
    print(f"{word} ({cosines[row]:.2f}): {before} -> {after}")

"""Embed products from shopping baskets, to find those that are bought together.

python examples/baskets.py

The baskets are made up: each shopper visits one or two aisles. Products are integers.
"""

import numpy as np

from w2v_gensim import Word2Vec

AISLES, SHELF = 20, 50  # product 1234 is number 34 in aisle 12

random = np.random.default_rng(0)
baskets = []
for _ in range(20_000):
    aisles = random.choice(AISLES, random.integers(1, 3))
    size = random.integers(2, 12)
    baskets.append(100 * random.choice(aisles, size) + random.choice(SHELF, size, replace=False))

# A basket has no order, so the window covers all of it evenly. The cost follows the basket's size.
model = Word2Vec(baskets, sg=1, window=999, shrink_windows=False, vector_size=32, sample=0)

print("bought with 1234:", [product for product, _ in model.wv.most_similar(1234, topn=5)])
same = [p // 100 == model.wv.most_similar(p, topn=1)[0][0] // 100 for p in model.wv.index_to_key]
print(f"nearest product is from the same aisle: {np.mean(same):.0%}")

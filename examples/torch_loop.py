"""Train SkipgramSoftmax in a hand-written torch loop, and bring it into gensim.

python examples/torch_loop.py
"""

from collections import Counter

import torch
from gensim.parsing.preprocessing import STOPWORDS
from gensim.test.utils import lee_corpus_list

from w2v_gensim import SkipgramSoftmax, Word2Vec

counts = Counter(word for story in lee_corpus_list for word in story if word not in STOPWORDS)
words = [word for word, _ in counts.most_common(500)]
index = {word: row for row, word in enumerate(words)}

stories = [torch.tensor([index[w] for w in story if w in index]) for story in lee_corpus_list]
pairs = torch.cat([torch.stack([ids[:-gap], ids[gap:]], 1) for ids in stories for gap in (1, 2, 3)])
pairs = torch.cat([pairs, pairs.flip(1)])

torch.manual_seed(0)
module = SkipgramSoftmax(len(words), 32)
torch.nn.init.normal_(module.syn0.weight, std=0.1)
optimizer = torch.optim.Adam(module.parameters(), lr=0.01)
for epoch in range(3):
    for batch in pairs[torch.randperm(len(pairs))].split(512):
        optimizer.zero_grad()
        loss = module(batch[:, 0], batch[:, 1])
        loss.backward()
        optimizer.step()
    print(f"epoch {epoch + 1}: loss {loss.item():.3f}")

model = Word2Vec.from_torch(module, words, counts)
for word in ("israeli", "cricket"):
    print(f"{word}:", ", ".join(neighbor for neighbor, _ in model.wv.most_similar(word, topn=6)))

"""Train on real text, print some neighbors, and write the vectors to out/demo.bin.

python examples/demo.py [CORPUS]

Without a CORPUS, the text is the sample of English Wikipedia that comes with gensim.
"""

import bz2
import sys
from pathlib import Path

from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from gensim.parsing.preprocessing import STOPWORDS
from gensim.test.utils import datapath
from gensim.utils import tokenize

from w2v_gensim import Word2Vec

WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def read_lines():
    if len(sys.argv) > 1:
        with open(sys.argv[1], encoding="utf-8-sig") as file:
            yield from file
    else:
        with bz2.open(datapath(WIKIPEDIA)) as file:
            for _title, markup, _id in extract_pages(file):
                yield from filter_wiki(markup).splitlines()


sentences = (list(tokenize(line, lowercase=True)) for line in read_lines())
model = Word2Vec(sentences, sg=1, epochs=10)

words = ["three", "january", "french", "river", "apollo", "philosophy"]
if len(sys.argv) > 1:
    words = [word for word in model.wv.index_to_key if len(word) > 2 and word not in STOPWORDS][:6]
for word in words:
    print(
        f"{word:>12}:", ", ".join(neighbor for neighbor, _ in model.wv.most_similar(word, topn=6))
    )

path = Path("out/demo.bin")
path.parent.mkdir(exist_ok=True)
model.wv.save_word2vec_format(path, binary=True)
print(f"Wrote {len(model.wv):,} vectors to {path}")

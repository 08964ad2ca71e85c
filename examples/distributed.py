"""Share one training run among several processes or machines.

torchrun --standalone --nproc-per-node 2 examples/distributed.py CORPUS OUT
"""

import sys

import torch.distributed as dist

from w2v_gensim import Word2Vec

corpus, output = sys.argv[1:]

dist.init_process_group("gloo")
model = Word2Vec(corpus_file=corpus, sg=1, workers=1, distributed=True)
if dist.get_rank() == 0:  # Every rank now holds the same model.
    model.wv.save_word2vec_format(output, binary=True)
    print(f"{dist.get_world_size()} ranks trained {len(model.wv):,} words")
dist.destroy_process_group()

"""How much sooner the exact softmax reaches the held-out loss of the textbook recipe.

python -m benchmarks.textbook BIBLE

The recipe is the plain modules under autograd and Adam, for ten epochs. BIBLE is as for
examples/bible.py, and every tenth line is held out. Both sides are scored on the same examples.
"""

import sys

import torch
from gensim.models.word2vec import LineSentence

from w2v_gensim import CBOWSoftmax, SkipgramSoftmax, Word2Vec
from w2v_gensim.parallel import get_cpu_count

from .race import warm_up
from .tables import print_header, print_row
from .timing import time_call

WINDOW = 2


def build_examples(sentences, index, sg):
    """Skip-gram's (centers, contexts), or CBOW's (full windows, centers)."""
    rows = [torch.tensor([index[word] for word in words if word in index]) for words in sentences]
    if sg:
        gaps = range(1, WINDOW + 1)
        pairs = torch.cat([torch.stack([r[:-gap], r[gap:]], 1) for r in rows for gap in gaps])
        return torch.stack([pairs, pairs.flip(1)], 1).view(-1, 2).unbind(1)
    width = 2 * WINDOW + 1
    windows = torch.cat([r.unfold(0, width, 1) for r in rows if len(r) >= width])
    return windows[:, torch.arange(width) != WINDOW], windows[:, WINDOW]


def train_recipe(module, data, batch):
    optimizer = torch.optim.Adam(module.parameters(), 1e-3, weight_decay=1e-6)
    for _ in range(10):
        for parts in zip(*(column.split(batch) for column in data), strict=True):
            optimizer.zero_grad()
            module(*parts).backward()
            optimizer.step()
    return module


@torch.no_grad()
def compute_loss(module, data):
    batches = zip(*(column.split(4096) for column in data), strict=True)
    return sum(module(*parts).item() * len(parts[0]) for parts in batches) / len(data[0])


if __name__ == "__main__":
    lines = list(LineSentence(sys.argv[1]))
    held_out, training = lines[::10], [line for n, line in enumerate(lines) if n % 10]
    options = {"objective": "softmax", "window": WINDOW, "shrink_windows": False, "sample": 0}
    options |= {"min_count": 1, "workers": get_cpu_count()}
    warm_up()
    torch.set_num_threads(get_cpu_count())
    torch.manual_seed(0)
    print_header("Model", "Recipe", "Its loss", "Ours", "Our loss", "Speed-up")
    for sg, cls, size, batch in (
        (0, CBOWSoftmax, 50, 100),
        (1, SkipgramSoftmax, 100, 500),
    ):
        index = Word2Vec(training, sg=sg, epochs=1, **options).wv.key_to_index
        test_examples = build_examples(held_out, index, sg)
        recipe_seconds, module = time_call(
            train_recipe, cls(len(index), size), build_examples(training, index, sg), batch
        )
        recipe_loss = compute_loss(module, test_examples)
        for epochs in range(1, 11):
            seconds, model = time_call(
                Word2Vec, training, sg=sg, vector_size=size, epochs=epochs, **options
            )
            if (loss := compute_loss(model.to_torch(), test_examples)) <= recipe_loss:
                break
        ours = (
            f"{seconds:.2f} s, `epochs={epochs}`",
            f"{loss:.2f}",
            f"{recipe_seconds / seconds:.0f}x",
        )
        print_row(cls.__name__, f"{recipe_seconds:.0f} s", f"{recipe_loss:.2f}", *ours)

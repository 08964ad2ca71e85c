"""Synthetic corpora whose correct answers are known, and the scores of vectors trained on them."""

from collections import Counter
from typing import NamedTuple

import numpy as np


class Graph(NamedTuple):
    communities: np.ndarray  # of each node
    walks: list[list[str]]
    held_out: np.ndarray  # edges that no walk took


def make_graph(
    nodes=5000, communities=25, degree=16, mixing=0.5, walks=10, length=40, seed=0
) -> Graph:
    """Random walks over communities. `mixing` is the share of edges that leave theirs.

    Within a community, nodes lie on a ring and link mostly to those nearby, so that a held-out
    edge can be told from any other pair of its community.
    """
    random = np.random.default_rng(seed)
    size = nodes // communities
    sources = random.integers(nodes, size=nodes * degree // 2)
    hops = np.ceil(random.exponential(size / 10, len(sources))).astype(int)
    inside = sources // size * size + (sources + hops) % size
    leaves = random.random(len(sources)) < mixing
    targets = np.where(leaves, random.integers(nodes, size=len(sources)), inside)
    edges = np.unique(np.sort(np.c_[sources, targets][sources != targets]), axis=0)
    held_out, edges = np.split(random.permutation(edges), [len(edges) // 10])

    arcs = np.unique(np.vstack([edges, edges[:, ::-1]]), axis=0)
    degrees = np.bincount(arcs[:, 0], minlength=nodes)
    offsets = degrees.cumsum() - degrees
    steps = [np.concatenate([random.permutation(np.flatnonzero(degrees)) for _ in range(walks)])]
    for _ in range(length - 1):
        steps.append(arcs[offsets[steps[-1]] + random.integers(degrees[steps[-1]]), 1])
    paths = [list(map(str, walk)) for walk in np.transpose(steps).tolist()]
    return Graph(np.arange(nodes) // size, paths, held_out)


def score_graph(wv, graph: Graph) -> dict[str, float]:
    """Accuracy of the nearest class mean, from a tenth of the labels; and how often a held-out
    edge's end is among the 50 nodes nearest to its start."""
    nodes = len(graph.communities)
    zero = np.zeros(wv.vector_size)
    unit = np.array([wv.get_vector(k, True) if k in wv else zero for k in map(str, range(nodes))])
    is_labelled = np.arange(nodes) % 10 == 0
    labels = np.unique(graph.communities)
    means = np.array([unit[is_labelled & (graph.communities == label)].mean(0) for label in labels])
    predictions = (unit @ (means / np.linalg.norm(means, axis=1, keepdims=True)).T).argmax(1)
    starts, ends = graph.held_out[:3000].T
    cosines = unit[starts] @ unit.T
    ranks = (cosines > cosines[np.arange(len(ends)), ends, None]).sum(1)
    return {
        "classification": float((predictions == graph.communities)[~is_labelled].mean()),
        "link retrieval": float((ranks <= 50).mean()),
    }


def iter_zipf_sentences(tokens: int, words: int, length: int = 20, seed: int = 0):
    """Yield sentences of independent words, with every one of `words` in them at least once."""
    random = np.random.default_rng(seed)
    names = np.array([f"w{number}" for number in range(words)], object)
    yield from names[: words - words % length].reshape(-1, length).tolist()
    for start in range(words, tokens, 10_000 * length):
        count = min(10_000, (tokens - start) // length)
        yield from names[(words ** random.random((count, length))).astype(int) - 1].tolist()


def make_topic_corpus(
    sentence_count=6000,
    length=15,
    topic_count=20,
    topic_size=50,
    noise=0.3,
    stop_share=0.0,
    stop_count=3,
    seed=0,
):
    """Sentences of Zipf-distributed words `<topic>_<rank>`, with a `noise` share from other topics
    and a `stop_share` from `stop_count` stop words."""
    random, shape = np.random.default_rng(seed), (sentence_count, length)
    own_topics = random.integers(topic_count, size=(sentence_count, 1))
    is_noise = random.random(shape) < noise
    topics = np.where(is_noise, random.integers(topic_count, size=shape), own_topics)
    weights = 1 / np.arange(1, topic_size + 1)
    ids = topics * topic_size + random.choice(topic_size, shape, p=weights / weights.sum())
    names = [f"{topic}_{rank}" for topic in range(topic_count) for rank in range(topic_size)]
    stop_ids = len(names) + random.integers(stop_count, size=shape)
    names = np.array(names + [f"stop{index}" for index in range(stop_count)], object)
    return names[np.where(random.random(shape) < stop_share, stop_ids, ids)].tolist()


def score_topics(wv):
    """The share of each topic word's three nearest topic words that have its topic."""
    words = [word for word in wv.index_to_key if "_" in word]
    topics = np.array([int(word.split("_")[0]) for word in words])
    vectors = wv[words] / np.linalg.norm(wv[words], axis=1, keepdims=True)
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -2)
    neighbors = np.argpartition(-cosines, 3)[:, :3]
    return float((topics[neighbors] == topics[:, None]).mean())


TWIN_SUFFIX = "#"


def add_twins(sentences, count_ranges, excluded=frozenset(), seed=0):
    """Spell up to 400 words from each range of counts as `word` or `word#`, at random.

    Returns the new sentences, and the list of chosen words for each range.
    """
    random = np.random.default_rng(seed)
    counts = Counter(word for sentence in sentences for word in sentence)
    groups = []
    for low, high in count_ranges:
        words = sorted(
            w for w, count in counts.items() if low <= count < high and w not in excluded
        )
        groups.append(random.permutation(words)[: min(400, len(words) // 2)].tolist())
    twins = {word: word + TWIN_SUFFIX for group in groups for word in group}
    flips = iter((random.random(sum(counts[word] for word in twins)) < 0.5).tolist())
    return [[twins[w] if w in twins and next(flips) else w for w in s] for s in sentences], groups


def score_twins(wv, words):
    """The share of `word#` keys, for `words`, that have `word` among their ten nearest."""
    pairs = [
        (word + TWIN_SUFFIX, word) for word in words if word in wv and word + TWIN_SUFFIX in wv
    ]
    sources, targets = np.array([list(map(wv.get_index, pair)) for pair in pairs]).T
    return float(compute_hits(wv.get_normed_vectors(), sources, targets).mean())


def compute_hits(unit_vectors, sources, targets, topn=10):
    """Whether each of the `targets` rows is among the `topn` nearest to its source row."""
    cosines = unit_vectors[sources] @ unit_vectors.T
    return (cosines > cosines[np.arange(len(targets)), targets, None]).sum(1) <= topn


def make_sessions(session_count=60_000, item_count=5000, length=8, seed=0):
    """Sessions that move between nearby items on a torus, and prefer popular (Zipf) items."""
    random = np.random.default_rng(seed)
    angles = random.uniform(0, 2 * np.pi, (item_count, 3)).astype(np.float32)
    points = np.hstack([np.sin(angles), np.cos(angles)])
    popularity = 1 / np.arange(1, item_count + 1) ** 0.8
    cumulative = (np.exp(8 * (points @ points.T - 3)) * popularity).cumsum(1)
    steps = [random.choice(item_count, session_count, p=popularity / popularity.sum())]
    for _ in range(length - 1):
        draws = zip(
            cumulative[steps[-1], -1] * random.random(session_count), steps[-1], strict=True
        )
        steps.append([cumulative[item].searchsorted(draw) for draw, item in draws])
    return [list(map(str, session)) for session in np.transpose(steps).tolist()]


def score_next_items(wv, held_out_sessions):
    """How often the last item is among the ten nearest to the one before it: for last items in the
    most frequent fifth of the vocabulary, and for the others."""
    pairs = [(a, b) for *_, a, b in held_out_sessions if a != b and a in wv and b in wv]
    sources, targets = np.array([list(map(wv.get_index, pair)) for pair in pairs]).T
    hits, is_head = compute_hits(wv.get_normed_vectors(), sources, targets), targets < len(wv) / 5
    return {"head items": float(hits[is_head].mean()), "tail items": float(hits[~is_head].mean())}


def write_corpus(path, sentences):
    with open(path, "w") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in sentences)
    return path

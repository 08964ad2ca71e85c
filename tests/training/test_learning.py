"""Every architecture and objective learns what is known to be there."""

import gensim
import numpy as np
import pytest
import torch
from gensim.test.utils import lee_corpus_list
from helpers import (
    assert_same_model,
    compute_purity,
    make_model,
    make_topic_corpus,
    parametrize_model_options,
    run_python,
    train_model,
)
from scipy.stats import entropy

from benchmarks import corpora, sweep
from w2v_gensim import Word2Vec


@parametrize_model_options
def test_planted_topics(kind, topics, device):
    model = make_model(topics, device=device, **kind)
    assert compute_purity(model.wv) == 1
    assert len(model.loss_history) == 5
    assert model.loss_history[-1] < model.loss_history[0]


@parametrize_model_options
def test_planted_topics_in_large_batches(kind, device, large_batches):
    model = make_model(make_topic_corpus(6000, words=60), device=device, **kind)
    assert compute_purity(model.wv) == 1


@pytest.mark.parametrize("objective", ["auto", "sampled_softmax", "negative", "hierarchical"])
@pytest.mark.parametrize("sg", [0, 1])
def test_a_few_hundred_tokens_teach_no_less_than_in_gensim(sg, objective):
    sentences = make_topic_corpus(50, "abc", words=8)
    ours = Word2Vec(sentences, min_count=1, sg=sg, objective=objective)
    stock = gensim.models.Word2Vec(sentences, min_count=1, sg=sg, workers=1)
    assert compute_purity(ours.wv) > compute_purity(stock.wv)


@pytest.mark.parametrize("options", [{"cbow_mean": 0}, {"alpha": 1}, {"window": 999}])
@parametrize_model_options
def test_unusual_settings_do_not_diverge(kind, options, topics):
    model = make_model(topics, **kind, **options)
    assert compute_purity(model.wv) > (0.5 if "alpha" in options else 0.95)


def test_a_few_dominant_words_do_not_make_steps_overshoot():
    random = np.random.default_rng(0)
    baskets = random.zipf(2, (20_000, 10)) % 100 + 100 * random.integers(3, size=(20_000, 1))
    cbow, skip_gram = (make_model(baskets, sg=sg, objective="sampled_softmax") for sg in (0, 1))
    untrained_loss = entropy(cbow.wv.expandos["count"])
    assert max(cbow.loss_history) < untrained_loss
    assert max(skip_gram.loss_history) < untrained_loss


def test_summed_windows_do_not_make_steps_overshoot(topics):
    losses = make_model(topics, objective="sampled_softmax", cbow_mean=0).loss_history
    assert max(losses) == losses[0] < 5


@pytest.mark.parametrize("sample", [0, 0.05])
@pytest.mark.parametrize("objective", ["softmax", "sampled_softmax"])
@pytest.mark.parametrize("sg", [0, 1])
def test_both_softmaxes_learn_known_probabilities(sg, objective, sample):
    random = np.random.default_rng(0)
    joint = random.dirichlet(np.ones(36)).reshape(6, 6) * np.outer(*[[8, 4, 2, 1, 1, 1]] * 2)
    joint = (joint + joint.T) / (2 * joint.sum())
    pairs = np.divmod(random.choice(36, 60_000, p=joint.ravel()), 6)
    model = make_model(np.transpose(pairs), sg=sg, objective=objective, sample=sample, epochs=10)
    for word, row in enumerate(joint):
        predicted = dict(model.predict_output_word([word], topn=6))
        np.testing.assert_allclose([predicted[w] for w in range(6)], row / row.sum(), atol=0.03)


RELATED = """israeli-palestinian bin-laden india-pakistan three-four yasser-arafat prime-minister
test-cricket sydney-melbourne taliban-afghanistan gaza-strip fire-firefighters qantas-workers
hamas-jihad asylum-seekers friday-saturday killed-injured"""  # model-labelled


@pytest.mark.parametrize("sg", [0, 1])
def test_lee_teaches_more_than_in_gensim(sg):
    def compute_typical_rank(wv):
        return np.exp(np.log([wv.rank(*pair.split("-")) for pair in RELATED.split()]).mean())

    model = Word2Vec(lee_corpus_list[30:], sg=sg)
    stock = gensim.models.Word2Vec(lee_corpus_list[30:], sg=sg, workers=1)
    assert compute_typical_rank(model.wv) < min(15, compute_typical_rank(stock.wv))
    learned = model.perplexity(lee_corpus_list[:30])
    model.syn1neg[:] = 0  # Only the word frequencies are left.
    assert learned < model.perplexity(lee_corpus_list[:30])


def test_walks_give_communities_and_links_as_well_as_in_gensim():
    graph = corpora.make_graph(nodes=1000, communities=10)
    options = {"sg": 1, "min_count": 0, "epochs": 1, "workers": 1}
    ours = corpora.score_graph(Word2Vec(graph.walks, **options).wv, graph)
    stock = corpora.score_graph(gensim.models.Word2Vec(graph.walks, **options).wv, graph)
    assert all(ours[name] > stock[name] - 0.02 for name in ours), (ours, stock)


@parametrize_model_options
def test_a_seed_fixes_every_bit(kind, topics):
    model = make_model(topics, sample=0.01, **kind)
    assert_same_model(make_model(topics, sample=0.01, **kind), model)
    first, second = (make_model(topics, sample=0.01, seed=None, **kind) for _ in range(2))
    assert not np.array_equal(first.wv.vectors, second.wv.vectors)


def test_other_processes_and_fewer_cores_give_the_same_bits(monkeypatch):
    script = """
import hashlib
from gensim.test.utils import lee_corpus_list
from w2v_gensim import Word2Vec
import os, sys
from w2v_gensim.training import hyperparameters
hyperparameters.compute_batch_size = lambda *_: 4096
if sys.argv[1] == '2' and hasattr(os, 'sched_setaffinity'):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
for options in [{}, {"sg": 1}, {"hs": 1}]:
    model = Word2Vec(lee_corpus_list, workers=2, epochs=2, **options)
    print(hashlib.sha256(model.wv.vectors).hexdigest())
"""
    outputs = []
    for hash_seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        outputs.append(run_python("-c", script, hash_seed).stdout)
    assert outputs[0] == outputs[1]
    assert len(set(outputs[0].split())) == 3


@pytest.mark.parametrize("sg", [0, 1])
def test_perplexity_and_score_are_the_modules_loss(sg, topics):
    model = make_model(topics, sg=sg, window=2, sample=0.01)
    module, index = model.to_torch(), model.wv.key_to_index
    held_out = [["a1", "unknown", "a2", "b3", "a4"], [], ["c1"], ["d1", "d2"]]
    losses = [[] for _ in held_out]
    for sentence, sentence_losses in zip(held_out, losses, strict=True):
        ids = torch.tensor([index[word] for word in sentence if word in index])
        for index_in_sentence in range(len(ids) if len(ids) > 1 else 0):
            center, context = (
                ids[index_in_sentence, None],
                torch.cat(
                    [
                        ids[max(index_in_sentence - 2, 0) : index_in_sentence],
                        ids[index_in_sentence + 1 : index_in_sentence + 3],
                    ]
                ),
            )
            examples = (
                [(center, word[None]) for word in context] if sg else [(context[None], center)]
            )
            sentence_losses += [module(*example).item() for example in examples]
    np.testing.assert_allclose(
        model.score(held_out), [-sum(sentence_losses) for sentence_losses in losses], rtol=1e-4
    )
    assert model.perplexity(held_out) == pytest.approx(np.exp(np.concatenate(losses).mean()), 1e-4)


@parametrize_model_options
def test_an_update_keeps_what_was_learned_and_teaches_new_words(kind, topics):
    model, new_sentences = make_model(topics, **kind), make_topic_corpus(400, "xyz")
    before = model.wv.vectors.copy()
    scores = model.score(topics[:50]).sum() if model.hs else None
    model.build_vocab(new_sentences, update=True)
    np.testing.assert_array_equal(model.wv.vectors[:60], before)
    if model.hs:
        assert model.score(topics[:50]).sum() == pytest.approx(scores, rel=0.15)
    train_model(model, new_sentences, epochs=5)
    assert compute_purity(model.wv, "xyz") > 0.95
    assert compute_purity(model.wv, "abcdef") > 0.95


@pytest.mark.parametrize(
    ("task", "options"), sweep.REPORTED_FAILURES[:3] + sweep.REPORTED_FAILURES[5:], ids=str
)
def test_hard_points_of_the_sweep_match_gensim(task, options):
    stock, ours = (sweep.score_point(cls, task, **options) for cls in sweep.MODEL_CLASSES)
    assert ours > stock - sweep.TOLERANCE


@pytest.mark.parametrize("fused", [None, False])
@pytest.mark.parametrize("objective", ["softmax", "sampled_softmax"])
@pytest.mark.parametrize("sg", [0, 1])
def test_held_out_loss_is_near_the_entropy_of_the_source(sg, objective, fused, topics):
    """Given its topic, a word is one of ten. Word frequencies alone leave one of sixty."""
    model = make_model(topics, sg=sg, objective=objective, fused=fused)
    assert 9.9 < model.perplexity(make_topic_corpus(seed=1)) < 12

import copy
import pickle
import random
import shutil

import pytest
from helpers import (
    ROOT,
    FunctionCallback,
    assert_same_model,
    compute_purity,
    make_model,
    make_topic_corpus,
    parametrize_model_options,
    run_python,
    train_model,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint"


def run_interrupted(call, *arguments, epoch_count=2, **options):
    remaining = iter(range(epoch_count - 1))
    with pytest.raises(StopIteration):
        call(
            *arguments, callbacks=[FunctionCallback(epoch_end=lambda _: next(remaining))], **options
        )


@parametrize_model_options
def test_the_same_call_continues_to_the_same_bits(kind, topics, path):
    options = {"sample": 0.01, "compute_loss": True, **kind}
    run_interrupted(make_model, topics, checkpoint=path, **options)
    history_lengths = []
    callback = FunctionCallback(
        epoch_end=lambda model: history_lengths.append(len(model.loss_history))
    )
    model = make_model(topics, checkpoint=path, callbacks=[callback], **options)
    expected = make_model(topics, **options)
    assert_same_model(model, expected)
    assert model.loss_history == expected.loss_history
    assert model.get_latest_training_loss() == expected.get_latest_training_loss()
    assert history_lengths == [3, 4, 5]
    assert not list(path.parent.iterdir())


def test_after_a_kill(topics, path):
    script = """
import os, sys
from helpers import FunctionCallback, make_topic_corpus, make_model
kill = FunctionCallback(epoch_begin=lambda model: len(model.loss_history) == 3 and os._exit(9))
make_model(make_topic_corpus(), checkpoint=sys.argv[1], callbacks=[kill])
"""
    assert run_python("-c", script, path, cwd=ROOT / "tests", check=False).returncode == 9
    calls = []
    model = make_model(
        topics, checkpoint=path, callbacks=[FunctionCallback(epoch_begin=calls.append)]
    )
    assert len(calls) == 2
    assert_same_model(model, make_model(topics))


def test_on_train(topics, path):
    run_interrupted(train_model, make_model(topics), topics, checkpoint=path)
    model, expected = make_model(topics), make_model(topics)
    assert train_model(model, topics, checkpoint=path) == train_model(expected, topics)
    assert train_model(model, topics) == train_model(expected, topics)
    assert_same_model(model, expected)


@pytest.mark.parametrize(
    "change",
    [{"window": 2}, {"epochs": 6}, {"alpha": 0.01}, {"seed": 2}, {"sg": 1}, {"vector_size": 8}],
    ids=str,
)
def test_other_settings_are_refused(topics, path, change):
    run_interrupted(make_model, topics, checkpoint=path)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match=f"another .*{next(iter(change))}"):
        make_model(topics, checkpoint=path, **change)
    assert path.read_bytes() == saved


def test_another_corpus_is_refused_even_with_the_same_counts(topics, path):
    run_interrupted(make_model, topics, checkpoint=path)
    with pytest.raises(ValueError, match="another corpus"):
        make_model([*topics[:-2], topics[-1], topics[-2]], checkpoint=path)


def test_a_changing_corpus_continues_without_a_seed(path):
    class VaryingCorpus:
        draw = random.Random(0).randrange

        def __iter__(self):
            return iter(make_topic_corpus(seed=self.draw(10**6)))

    run_interrupted(make_model, VaryingCorpus(), epoch_count=4, checkpoint=path, seed=None, hs=1)
    model = make_model(VaryingCorpus(), checkpoint=path, seed=None, hs=1)
    assert compute_purity(model.wv) == 1
    assert model.loss_history[-1] < model.loss_history[1]


def test_a_bad_path_is_refused_before_training(topics, path):
    path.write_text("my notes")
    with pytest.raises(ValueError, match="not a checkpoint"):
        make_model(topics, checkpoint=path)
    assert path.read_text() == "my notes"
    with pytest.raises(FileNotFoundError, match="directory"):
        make_model(
            topics, checkpoint=path / "below", callbacks=[FunctionCallback(epoch_begin=pytest.fail)]
        )


@pytest.mark.parametrize("event", ["epoch_end", "train_end"])
@pytest.mark.parametrize("seed", [1, None])
def test_the_same_object_continues_after_an_interrupt(topics, path, event, seed):
    def interrupt(model):
        raise KeyboardInterrupt

    model = make_model(topics, seed=seed)
    expected = copy.deepcopy(model)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            train_model(
                model, topics, checkpoint=path, callbacks=[FunctionCallback(**{event: interrupt})]
            )
        model.wv.vectors += 1  # As if part of an epoch had run.
    for checkpoint in (path, None):
        assert train_model(model, topics, checkpoint=checkpoint) == train_model(expected, topics)
        assert_same_model(model, expected)
    assert (model.loss_history, model.train_count) == (expected.loss_history, 3)


@pytest.mark.parametrize("name", ["checkpoint", "checkpoint.gz"])
def test_corruption_and_truncation_are_named(topics, tmp_path, name):
    path = tmp_path / name
    run_interrupted(make_model, topics, checkpoint=path)
    content = path.read_bytes()
    for size in range(500, len(content), 997):
        flipped = content[:size] + bytes([content[size] ^ 1]) + content[size + 1 :]
        for corrupted in (flipped, content[:size], content[:-1]):
            path.write_bytes(corrupted)
            with pytest.raises(ValueError, match="corrupted or truncated"):
                make_model(topics, checkpoint=path)
            assert path.read_bytes() == corrupted


@pytest.mark.parametrize(
    ("name", "options"), [("format_1", {}), ("format_1_hierarchical", {"hs": 1, "sg": 1})]
)
def test_a_checkpoint_of_format_1_continues(topics, path, name, options):
    shutil.copy(ROOT / "tests" / "data" / f"{name}.checkpoint", path)
    saved, start_vectors = pickle.loads(path.read_bytes()), []
    callback = FunctionCallback(
        epoch_begin=lambda model: start_vectors.append(model.wv.vectors.copy())
    )
    model = make_model(topics, checkpoint=path, callbacks=[callback], **options)
    assert len(start_vectors) == 3
    assert (start_vectors[0] == saved["matrices"]["inputs"][0]).all()
    assert model.loss_history[:2] == saved["tallies"]["loss_history"]
    assert model.loss_history[-1] < model.loss_history[0]
    assert compute_purity(model.wv) == 1


def test_an_epoch_callback_may_change_alpha_and_the_weights(topics, path):
    def edit(model):
        model.alpha = 0.02
        model.wv.vectors *= 0.9

    def interrupt(model):
        raise KeyboardInterrupt

    callbacks = [FunctionCallback(epoch_begin=edit)]
    with pytest.raises(KeyboardInterrupt):
        make_model(
            topics, checkpoint=path, callbacks=[*callbacks, FunctionCallback(epoch_end=interrupt)]
        )
    expected = make_model(topics, callbacks=callbacks)
    assert_same_model(make_model(topics, checkpoint=path, callbacks=callbacks), expected)

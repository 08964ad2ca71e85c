"""A `train` call does what was asked, and nothing else."""

import _thread
import copy
import logging
import multiprocessing
import os
import re
import signal
import sys
import tempfile
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from helpers import (
    FunctionCallback,
    assert_same_model,
    compute_purity,
    make_model,
    make_topic_corpus,
    parametrize_model_options,
    run_python,
    train_model,
)

from w2v_gensim import Word2Vec
from w2v_gensim.adapter import vocabulary_tables
from w2v_gensim.corpus import encoded
from w2v_gensim.training import trainer


def test_callbacks_come_in_order_and_see_current_arrays(topics, device):
    events, snapshots = [], []

    def take_snapshot(model):
        events.append("epoch_end")
        snapshots.append(model.wv.vectors.copy())
        assert np.linalg.norm(model.wv.get_vector("a1", norm=True)) == pytest.approx(1)
        model.wv.vectors[0] *= 2

    names = ["train_begin", "epoch_begin", "train_end"]
    recorders = {name: lambda _, name=name: events.append(name) for name in names}
    model = make_model(
        topics,
        epochs=2,
        device=device,
        callbacks=[FunctionCallback(epoch_end=take_snapshot, **recorders)],
    )
    assert events == ["train_begin", *["epoch_begin", "epoch_end"] * 2, "train_end"]
    assert (snapshots[0][1:] != snapshots[1][1:]).any(1).all()  # The callback changes row 0.
    assert np.linalg.norm(model.wv.get_vector(0, norm=True)) == pytest.approx(1)


def test_statistics_and_log_lines(topics, caplog):
    caplog.set_level(logging.INFO)
    model = make_model(topics, sample=0.001)
    kept, raw = train_model(model, topics, report_delay=0)
    assert raw == 3 * 4800
    assert kept / raw == pytest.approx(0.3, abs=0.02)  # (sqrt(1 / 0.06) + 1) * 0.06
    assert (model.train_count, len(model.loss_history)) == (2, 8)
    assert model.min_alpha_yet_reached == pytest.approx(model.min_alpha)
    assert model.total_train_time > 0
    assert {"created", "build_vocab", "train"} <= {e["event"] for e in model.lifecycle_events}
    for line in ("EPOCH 4: training on 4800 raw", "PROGRESS", "the objective is softmax, over 60"):
        assert line in caplog.text


@pytest.mark.parametrize(("progress", "shown"), [(None, False), (False, False), (True, True)])
def test_progress(topics, capsys, progress, shown):
    make_model(topics, progress=progress)
    printed = capsys.readouterr()
    assert all(part in printed.err for part in ("epoch 5/5", "words/s", "loss")) == shown
    assert (printed.err.count("\n"), printed.err.count("\r")) == (5 * shown, 0)
    assert (bool(printed.err), printed.out) == (shown, "")


@parametrize_model_options
def test_locked_rows_keep_every_bit(kind, topics, tmp_path):
    model = make_model(**kind)
    model.build_vocab(topics)
    (tmp_path / "given").write_text("1 16\na1" + " -0.0 0.5" * 8)
    model.wv.intersect_word2vec_format(tmp_path / "given", lockf=0.0)
    locked = model.wv["a1"].tobytes()
    train_model(model, topics, epochs=5)
    assert model.wv["a1"].tobytes() == locked
    assert compute_purity(model.wv, "bcdef") == 1
    model.wv.intersect_word2vec_format(tmp_path / "given", lockf=1.0)
    train_model(model, topics)
    assert model.wv["a1"].tobytes() != locked


def test_new_words_learn_beside_locked_ones(topics):
    model, new_sentences = make_model(topics), make_topic_corpus(300, "xy")
    model.wv.vectors_lockf = np.zeros(60, np.float32)
    before = model.wv.vectors.copy()
    model.build_vocab(new_sentences, update=True)
    train_model(model, topics + new_sentences, epochs=5)
    np.testing.assert_array_equal(model.wv.vectors[:60], before)
    assert compute_purity(model.wv, "xy") == 1


def test_a_loop_of_single_epochs_leaves_the_settings(topics):
    model = make_model()
    model.build_vocab(topics)
    for start in (0.025, 0.015, 0.005):
        train_model(model, topics, epochs=1, start_alpha=start, end_alpha=start - 0.005)
    assert (model.alpha, model.min_alpha, model.epochs) == (0.025, 0.0001, 5)
    assert model.min_alpha_yet_reached == 0
    assert compute_purity(model.wv) == 1


@pytest.mark.parametrize(
    "options",
    [
        *({"alpha": alpha} for alpha in (-0.1, 0, 1e6, np.nan)),
        *({name: 0} for name in ("vector_size", "window", "epochs")),
        *({name: -1} for name in ("min_alpha", "negative", "sample", "min_count", "vector_size")),
        *({"sg": 2}, {"epochs": 2.5}, {"ns_exponent": np.inf}, {"objective": "soft"}),
        *({"vector_size": 10**7}, {"negative": 10**6}, {"fused": "yes"}),
        {"fused": True, "objective": "softmax"},
        *({"device": name} for name in ("cuda:99", "nonsense", "meta")),
    ],
    ids=str,
)
def test_invalid_settings_are_rejected_before_the_corpus_is_read(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Word2Vec(map(pytest.fail, ["the corpus was read"]), **options)


def test_an_exact_softmax_too_large_is_refused():
    with pytest.raises(ValueError, match=r"GB of memory.*sampled_softmax"):
        make_model([range(100_000)], sg=1, vector_size=2, objective="softmax")


def test_divergence_raises(topics):
    model = make_model(topics)
    with pytest.raises(ValueError, match="alpha"):
        train_model(model, topics, start_alpha=-1)
    model.wv.vectors *= 1e30
    model.syn1neg *= 1e30
    with pytest.raises(RuntimeError, match="diverged"):
        train_model(model, topics)


@pytest.mark.parametrize(
    "change", [np.float64, np.asfortranarray, lambda a: a.repeat(2, 1)[:, ::2]]
)
def test_replaced_weights_train_the_same(topics, change):
    model, reference = make_model(topics, hs=1), make_model(topics, hs=1)
    model.wv.vectors, model.syn1, model.syn1neg = map(
        change, (model.wv.vectors, model.syn1, model.syn1neg)
    )
    assert train_model(model, topics) == train_model(reference, topics)
    assert_same_model(model, reference)
    assert model.wv.vectors.flags.c_contiguous


def test_unusable_weights_are_refused(topics):
    model = make_model(topics)
    model.syn1neg[3, 3] = np.nan
    with pytest.raises(ValueError, match="syn1neg holds NaN"):
        train_model(model, topics)
    assert np.isfinite(model.wv.vectors).all()
    model.wv.vectors = model.wv.vectors[:10]
    with pytest.raises(ValueError, match="shape"):
        train_model(model, topics)


def test_a_mapped_model_trains_and_its_files_stay(topics, tmp_path):
    reference = make_model(topics)
    reference.save(tmp_path / "model", sep_limit=0)
    saved = {path: path.read_bytes() for path in tmp_path.iterdir()}
    model = Word2Vec.load(tmp_path / "model", mmap="r")
    assert train_model(model, topics) == train_model(reference, topics)
    assert_same_model(model, reference)
    assert saved == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_the_total_loss_grows_and_keeps_its_precision(topics):
    totals = []

    def offset_loss(model):
        model.running_training_loss += 2.0**40

    callback = FunctionCallback(
        train_begin=offset_loss, epoch_end=lambda m: totals.append(m.get_latest_training_loss())
    )
    model = make_model(topics, compute_loss=True, callbacks=[callback])
    np.testing.assert_allclose(np.diff([2.0**40, *totals]) / 4800, model.loss_history, rtol=1e-6)
    assert_same_model(model, make_model(topics))


@pytest.mark.parametrize("source", ["corpus", "callback", "interrupt"])
def test_an_exception_reaches_the_caller_and_leaves_nothing(topics, tmp_path, monkeypatch, source):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(encoded, "MEMORY_BYTES", 100)
    model, threads, steps, step = (
        make_model(topics, workers=1),
        torch.get_num_threads(),
        [],
        trainer.train_steps,
    )

    def fail(*_):
        raise ZeroDivisionError

    def interrupt(*arguments):
        steps.append(step(*arguments))
        _thread.interrupt_main()

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with monkeypatch.context() as patch:
        if source == "interrupt":
            patch.setattr(trainer, "train_steps", interrupt)
        corpus = map(fail, topics) if source == "corpus" else topics
        with pytest.raises(KeyboardInterrupt if source == "interrupt" else ZeroDivisionError):
            train_model(model, corpus, callbacks=[FunctionCallback(epoch_end=fail)])
    assert len(steps) == (source == "interrupt")
    assert (torch.get_num_threads(), torch.is_grad_enabled()) == (threads, True)
    assert not list(tmp_path.iterdir())
    train_model(model, topics)
    assert compute_purity(model.wv) == 1


def test_two_threads_at_once(large_batches):
    corpus, threads = make_topic_corpus(3000, words=60), torch.get_num_threads()
    expected_models = [make_model(corpus, workers=workers) for workers in (1, 2)]
    barrier = threading.Barrier(2)
    callbacks = [FunctionCallback(epoch_begin=lambda _: barrier.wait(60))]
    with ThreadPoolExecutor(2) as pool:
        models = list(
            pool.map(lambda n: make_model(corpus, workers=n, callbacks=callbacks), (1, 2))
        )
    for model, expected in zip(models, expected_models, strict=True):
        assert_same_model(model, expected)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_trains_the_same(large_batches):
    corpus = make_topic_corpus(3000, words=60)
    expected = make_model(corpus)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same_model(pool.apply_async(make_model, [corpus]).get(60), expected)


@pytest.mark.skipif(not os.path.exists("/proc/self/stat"), reason="needs Linux")
def test_a_fork_before_the_import_does_not_hang():
    script = """
import os, signal, torch
torch.ones(10**6).sum()
if os.fork():
    raise SystemExit(os.wait()[1])
signal.alarm(60)
from w2v_gensim import Word2Vec
print(len(Word2Vec([range(5000)] * 20, workers=2, fused=False).wv))
"""
    assert run_python("-c", script).stdout == "5000\n"


@parametrize_model_options
def test_the_callers_state_neither_matters_nor_changes(kind, topics):
    expected = make_model(topics, sample=0.01, **kind)
    torch.manual_seed(5)
    states = torch.get_rng_state().tolist(), str(np.random.get_state())
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"), torch.no_grad(), torch.autocast("cpu"):
            model = make_model(topics, sample=0.01, **kind)
            if "objective" in kind:
                assert model.to_torch().syn0.weight.is_cpu
                perplexity = model.perplexity(topics[:9])
            assert torch.is_autocast_enabled("cpu")
            assert not torch.is_grad_enabled()
    finally:
        torch.set_default_dtype(torch.float32)
    assert_same_model(model, expected)
    assert "objective" not in kind or perplexity == expected.perplexity(topics[:9])
    assert states == (torch.get_rng_state().tolist(), str(np.random.get_state()))


def test_a_terminal_gets_a_progress_bar(topics, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    make_model(topics)
    assert re.search(r"\repoch 5/5 100%.* left, .* words/s, loss", capsys.readouterr().err)


def test_a_window_past_the_limit_is_rejected_only_on_long_sentences(topics):
    assert compute_purity(make_model(topics, window=10**9).wv) == 1
    with pytest.raises(ValueError, match=r"window=1000000000 on a sentence of 400,000"):
        make_model([list(range(100)) * 4000], window=10**9)


def test_a_high_finite_loss_is_divergence(topics):
    model = make_model(topics)
    model.syn1neg *= -300
    with pytest.raises(RuntimeError, match="diverged"):
        train_model(model, topics, epochs=1)
    assert np.isfinite(model.wv.vectors).all()


@pytest.mark.parametrize("word_count", [10, 60])
def test_the_default_path_starts_no_openmp_threads(word_count, large_batches):
    thread_counts = set()

    class RecordThreads(logging.Handler):
        def emit(self, record):
            if "PROGRESS" in record.msg:
                thread_counts.add(torch.get_num_threads())

    corpus, logger = make_topic_corpus(3000, words=word_count), logging.getLogger("w2v_gensim")
    model = make_model(corpus, epochs=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(logger, "handlers", [RecordThreads()])
        logger.setLevel(logging.INFO)
        try:
            train_model(model, corpus, report_delay=0)
        finally:
            logger.setLevel(logging.NOTSET)
    assert thread_counts == {1}


def test_an_interrupt_stops_every_thread(large_batches, monkeypatch):
    corpus, threads = make_topic_corpus(3000, words=60), set(threading.enumerate())
    model = make_model(corpus, epochs=1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.05, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        train_model(
            model, corpus, 10**6, callbacks=[FunctionCallback(train_begin=lambda _: timer.start())]
        )
    for thread in set(threading.enumerate()) - threads:  # The interrupt may have hit its start.
        thread.join(5)
    assert set(threading.enumerate()) == threads
    assert np.isfinite(model.wv.vectors).all()


@parametrize_model_options
def test_a_call_changes_no_input_row_outside_its_corpus(kind, topics):
    model = make_model(topics, **kind)
    vectors, accumulators = model.wv.vectors.copy(), model.torch_state["squares"]["inputs"].copy()
    train_model(model, [["a1", "a2", "unknown", "b1"]])
    expected = sorted(map(model.wv.get_index, ["a1", "a2", "b1"]))
    assert np.flatnonzero((model.wv.vectors != vectors).any(1)).tolist() == expected
    is_changed = model.torch_state["squares"]["inputs"] != accumulators
    assert np.flatnonzero(is_changed).tolist() == expected


def set_count(model):
    model.wv.set_vecattr("a1", "count", 10**4)


def set_other_count(model):
    model.wv.set_vecattr("f1", "count", 10**4)
    model.make_cum_table()


@pytest.mark.parametrize(
    ("edit", "build_count"),
    [
        (lambda model: None, 0),
        (lambda model: np.negative(model.syn1neg, out=model.syn1neg), 0),
        (lambda model: setattr(model.wv, "vectors_lockf", np.arange(60) % 2), 0),
        (lambda model: setattr(model, "ns_exponent", 0), 1),
        (lambda model: model.wv.set_vecattr("a1", "sample_int", np.uint32(2**31)), 1),
        (lambda model: model.build_vocab([["a1"] * 99], update=True), 1),
        (lambda model: model.wv.add_vectors(["new"], np.ones((1, 16))), 1),
        (set_count, 1),
        (set_other_count, 1),
    ],
)
def test_tables_are_reused_until_an_edit_concerns_them(topics, edit, build_count, monkeypatch):
    model = make_model(topics, objective="sampled_softmax")
    edit(model)
    uncached, sentences = copy.deepcopy(model), [["a1", "a2", "a3"]] * 9
    train_model(uncached, sentences)
    monkeypatch.setattr(
        vocabulary_tables, "build_tables", Mock(wraps=vocabulary_tables.build_tables)
    )
    train_model(model, sentences)
    assert vocabulary_tables.build_tables.call_count == build_count
    assert_same_model(model, uncached)


@pytest.mark.parametrize("options", [{}, {"hs": 1}], ids=str)
def test_a_one_sentence_call_allocates_nothing_of_the_vocabularys_size(options):
    model = make_model(vector_size=4, **options)
    model.build_vocab_from_freq(dict.fromkeys(range(100_000), 5))
    model.wv.vectors_lockf = np.ones(100_000, np.float32)
    train_model(model, [range(20)], epochs=1)
    tracemalloc.start()
    train_model(model, [range(20, 40)], epochs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400_000  # One float32 for each word.


def test_the_first_call_explains_its_compilation_and_needs_no_writable_cache():
    script = """
from w2v_gensim import Word2Vec
print(len(Word2Vec([range(200)] * 5, progress=True, epochs=1, fused=False).wv))
"""
    # With only this locator and no directory for it, Numba finds nowhere to write.
    variables = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    result = run_python("-c", script, env=os.environ | variables)
    assert (result.stdout, result.stderr.count("Compiling")) == ("200\n", 1)


def test_training_under_inference_mode():
    expected = Word2Vec([range(3000)] * 5, epochs=2)
    with torch.inference_mode():
        assert_same_model(Word2Vec([range(3000)] * 5, epochs=2), expected)


def test_a_callback_may_add_vectors(topics):
    def add_vector(model):
        model.wv.add_vectors([f"new{len(model.wv)}"], np.ones((1, 16)))

    model = make_model(topics, callbacks=[FunctionCallback(epoch_end=add_vector)])
    assert len(model.wv) == 65
    assert compute_purity(model.wv, "abcdef") > 0.95

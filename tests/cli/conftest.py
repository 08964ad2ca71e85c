import pytest
from helpers import make_model, write_corpus

from w2v_gensim.cli import main


@pytest.fixture(scope="session")
def model(topics):
    """The model that `train text` gives with the options of `run_train`. Do not modify it."""
    return make_model(topics)


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys, topics, model):
    """Return a function that runs a command line beside the files text, v.model and v.bin."""
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "text", topics)
    model.save("v.model")
    model.wv.save_word2vec_format("v.bin", binary=True)

    def run(line, expected_status=0):
        try:
            status = main(line.split())
        except SystemExit as error:
            status = error.code
        output = capsys.readouterr()
        assert status == expected_status, output.err
        return output

    return run


@pytest.fixture
def model_options():
    return "--vector-size 16 --min-count 1 --sample 0 --workers 2"


@pytest.fixture
def run_train(run_command, model_options):
    return lambda line, status=0: run_command(f"train {line} {model_options}", status)

"""The installer's decisions and the Makefile's interpreter check. No package is installed."""

import importlib.util
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

import install_gensim


@pytest.fixture
def mock_commands(monkeypatch):
    """Return a function that gives successive commands these errors, and returns the commands."""

    def mock(*errors):
        commands = []

        def run_command(command):
            error = errors[len(commands)]
            commands.append(list(map(str, command)))
            return subprocess.CompletedProcess(command, int(bool(error)), error)

        monkeypatch.setattr(install_gensim, "run_command", run_command)
        return commands

    return mock


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (["No space left", ""], "No space left\n\nCould not install gensim"),
        (["Connection refused"] * 3, "Connection refused\n\nCould not download gensim from"),
    ],
)
def test_a_pip_failure_is_not_a_missing_wheel(mock_commands, tmp_path, capsys, errors, expected):
    mock_commands(*errors)
    with pytest.raises(SystemExit, match=expected):
        install_gensim.install_gensim(tmp_path)
    assert capsys.readouterr().out == ""


def test_a_missing_wheel_is_compiled(mock_commands, tmp_path, capsys):
    commands = mock_commands("No match", "No match", "", "Interrupted")
    with pytest.raises(SystemExit, match="Interrupted"):
        install_gensim.install_gensim(tmp_path)
    assert "has no wheel for Python" in capsys.readouterr().out
    assert "--no-binary=gensim" in commands[-1]


def test_an_environment_without_pip_uses_a_temporary_pip(mock_commands, tmp_path, monkeypatch):
    commands = mock_commands("", "")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    install_gensim.install_gensim(tmp_path)
    assert commands[1][0].startswith(commands[0][-1])
    assert commands[1][4:7] == ["--python", sys.executable, "install"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_names_the_interpreter_to_install(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".python-version").write_text("3.99\n")
    command = ["make", "PYTHON=missing-python"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0
    assert "Install Python 3.99" in result.stderr

"""Install gensim for the interpreter that runs this script, compiling it if it has no wheel.

gensim 4.4.0's wheels stop at Python 3.13, and the generated C in its source release is too old to
compile on 3.14. Its wheels contain newer C, so this script compiles the source release with that.
"""

import argparse
import importlib.util
import os
import platform
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

VERSION = "4.4.0"
REQUIREMENT = f"gensim>={VERSION},<5"
# The generated C is the same in every wheel, so this one serves all platforms.
SOURCE_WHEEL_OPTIONS = ("--python-version=3.13", "--platform=manylinux_2_28_x86_64")

type Command = list[str | Path]


def run_command(command: Command) -> subprocess.CompletedProcess[str]:
    """Run `command`, and capture both of its streams in `stdout`."""
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )


def check_result(result: subprocess.CompletedProcess[str], step: str) -> None:
    """If the command failed, exit with its output and the name of the step."""
    if result.returncode:
        sys.exit(f"{result.stdout.rstrip()}\n\nCould not {step}. The output above gives the cause.")


def get_pip_command(directory: Path) -> Command:
    """Return the command that runs pip for this interpreter, from `directory` if it has no pip."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "--quiet"]
    result = run_command([sys.executable, "-m", "venv", directory])
    check_result(result, "create a temporary environment with pip, which this one lacks")
    python = directory / ("Scripts" if os.name == "nt" else "bin") / "python"
    return [python, "-m", "pip", "--quiet", "--python", sys.executable]


def build_wheel(pip: Command, directory: Path) -> Path:
    """Compile gensim in `directory`, and return the path of the wheel."""
    download = [*pip, "download", f"gensim=={VERSION}", "--no-deps", "--dest", directory]
    result = run_command([*download, "--only-binary=:all:", *SOURCE_WHEEL_OPTIONS])
    check_result(result, "download gensim from the package index")
    print(
        f"gensim has no wheel for Python {platform.python_version()} on this platform. "
        "Compiling it takes a few minutes.",
        flush=True,
    )
    check_result(run_command([*download, "--no-binary=gensim"]), "download gensim's source")
    source = directory / f"gensim-{VERSION}"
    with tarfile.open(next(directory.glob("*.tar.gz"))) as release:
        release.extractall(directory, filter="data")
    with zipfile.ZipFile(next(directory.glob("*.whl"))) as wheel:
        wheel.extractall(source, [n for n in wheel.namelist() if n.endswith((".c", ".cpp"))])
    result = run_command([*pip, "wheel", source, "--no-deps", "--wheel-dir", directory / "built"])
    check_result(result, "compile gensim, which needs a C++ compiler and Python's headers")
    return next((directory / "built").glob("*.whl"))


def install_gensim(directory: Path, wheel_directory: Path | None = None) -> None:
    """Install gensim, with `directory` for temporary files."""
    pip = get_pip_command(directory / "pip")
    binary: Command = [REQUIREMENT, "--only-binary=gensim"]
    if wheel_directory:
        wheel_directory.mkdir(parents=True, exist_ok=True)
        binary += ["--find-links", wheel_directory]
    result = run_command([*pip, "install", *binary])
    # If pip can download a wheel, then the installation failed for another reason.
    probe = [*pip, "download", *binary, "--no-deps", "--dest", directory]
    if result.returncode and run_command(probe).returncode:
        wheel = build_wheel(pip, directory)
        if wheel_directory:
            (wheel_directory / wheel.name).write_bytes(wheel.read_bytes())
        result = run_command([*pip, "install", wheel])
    check_result(result, "install gensim")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--wheel-dir", type=Path, metavar="DIR", help="keep the compiled wheel here, and reuse it"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        install_gensim(Path(temporary_directory), options.wheel_dir)

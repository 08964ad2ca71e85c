PINNED := $(shell cat .python-version)
# Run the interpreter to test it: a pyenv shim exists even for a version that is not selected.
PYTHON ?= $(shell python$(PINNED) -c '' 2>/dev/null && echo python$(PINNED) || echo python3)
BIN := .venv/bin

.PHONY: demo test

demo: .venv/installed
	$(BIN)/python examples/demo.py $(if $(CORPUS),"$(CORPUS)")

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -q --numprocesses 2 --dist loadfile

.venv/installed: pyproject.toml constraints.txt .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null || { \
		echo "$(PYTHON) is missing or older than 3.12. Install Python $(PINNED), or run make PYTHON=/path/to/python." >&2; exit 1; }
	@$(PYTHON) -V | grep -qF ' $(PINNED).' || \
		echo "Using $$($(PYTHON) -V). Install Python $(PINNED) for the version that CI tests." >&2
	$(PYTHON) -m venv --clear .venv
	@# These share no dependency, and each can take minutes.
	$(BIN)/pip install --quiet --constraint constraints.txt torch & \
		$(BIN)/python install_gensim.py; status=$$?; wait $$! && exit $$status
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

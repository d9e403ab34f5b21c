PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test test-lowest lint bench wheel-check docs clean

run: .venv/.app
	@$(BIN)/fitbench $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

# On the oldest version of each dependency that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear build/lowest
	build/lowest/bin/pip install -q packaging
	build/lowest/bin/python tests/lowest_versions.py > build/lowest/constraints.txt
	build/lowest/bin/pip install -q -c build/lowest/constraints.txt -e '.[dev]'
	build/lowest/bin/pytest -q -n auto --maxprocesses 4 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# On a plain install, as users have it: pyarrow alone would add 30 MB and 0.1 s to every figure.
bench:
	$(PYTHON) -m venv build/bench/venv
	build/bench/venv/bin/pip install -q . pyte
	$(PYTHON) -m venv build/bench/peers
	-build/bench/peers/bin/pip install -q polars scikit-learn glum pandas
	FITBENCH_BENCH_PYTHON=$(CURDIR)/build/bench/peers/bin/python \
	PYTHONPATH=tests build/bench/venv/bin/python -m bench $(ARGS)

wheel-check:
	PYTHON=$(PYTHON) sh tests/wheel_check.sh

docs: .venv/.dev
	PYTHONPATH=tests $(BIN)/python -m refresh_docs

.venv/.app: pyproject.toml
	@echo "Installing fitbench in .venv. This happens once, and takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e .
	@touch $@

.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@ .venv/.app

clean:
	rm -rf .venv build dist *.egg-info

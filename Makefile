PYTHON ?= python3
BIN ?= .venv/bin
DATA ?= data
OUT ?= out/release
RECIPE ?= recipes/tcga.toml
STARTER = query/driveratlas/starter

.PHONY: demo show-demo install test lint docs release starter bench

.venv/.query: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check -e .
	@.venv/bin/python -m compileall -q schema query
	@touch $@

.venv/.all: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check -e ".[build,dev]"
	@.venv/bin/python -m compileall -q schema query
	@touch .venv/.query $@

install: .venv/.all

demo: .venv/.query
	@$(MAKE) --no-print-directory show-demo

show-demo:
	@$(BIN)/driveratlas annotate examples/cohort.maf | $(BIN)/driveratlas sql --format table \
	  --table m=- "select sample, driver_gene gene, driver_protein protein, driver_score score \
	  from m where driver_call = 'driver' order by sample, score desc, gene"

test: install
	$(BIN)/pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python -m driveratlas_schema.docs > docs/format.md

release: install
	$(BIN)/driveratlas-build release "$(RECIPE)" --data "$(DATA)" -o "$(OUT)"

starter: install
	test -f "$(OUT)/manifest.json" || $(MAKE) release
	$(BIN)/driveratlas-build starter "$(OUT)" -o $(STARTER)

bench: install
	$(BIN)/python benchmarks/run.py out/bench

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
FOLDERS := ratings league selfplay analysis dashboard
TOO_OLD := league needs Python 3.11 or newer. Name one, as in: make demo PYTHON=python3.13

.PHONY: demo test lint types engines gpu-check

demo: .venv/installed
	-@sh .ci/install-engines gnugo
	$(BIN)/league demo

test: lint types engines
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow an editable install, so links give the five folders their import names.
types: .venv/installed-dev
	@mkdir -p .types/goleague
	@for folder in $(FOLDERS); do ln -sfn ../../$$folder .types/goleague/$$folder; done
	$(BIN)/mypy

# The peers of the tests and benchmarks. Without one, its tests are skipped, or fail in CI.
engines: .venv/installed-dev
	-@sh .ci/install-engines gnugo
	-@sh .ci/install-engines leelaz
	-@sh .ci/install-engines katago
	-@sh .ci/install-engines stockfish
	-@sh .ci/install-engines gnuchess
	-@sh .ci/install-engines pgn-extract
	-@sh .ci/install-engines fairy-stockfish
	-@sh .ci/install-engines gpsusi
	-@sh .ci/install-engines chromium
	-@sh .ci/install-engines firefox-esr
	-@sh .ci/install-engines pdflatex
	-$(PIP) --editable '.[bench]'
	-$(PIP) --editable '.[ray,tune]'
	-$(PIP) --editable '.[onnx,tensorboard,peers]'
	-$(PIP) --editable '.[shogi-peers]'
	-$(PIP) --editable '.[cuda]'

# For a machine with a GPU, whose Python already has the dependencies. PARTS chooses some parts.
gpu-check:
	$(PYTHON) .ci/gpu_check.py $(PARTS)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("$(TOO_OLD)")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	@touch $@

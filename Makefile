# Each target sets up .venv itself. They need Python 3.11 or later and a C compiler.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Every extra but those that need PyTorch.
TEST_EXTRAS := dev,cluster,station,device
BUILD_INPUTS := pyproject.toml setup.py host_twin/binding/build.py \
	$(wildcard shared_c/*/*.[ch] shared_c/*/include/*.h host_twin/binding/*.[ch])
C_FILES = $(shell git ls-files '*.[ch]')

.PHONY: station-demo demo test parity bench lint

demo: $(VENV)/base.stamp
	@mkdir -p out
	$(BIN)/python -m host_twin synth out/street.wav --minutes 10 --seed 1
	$(BIN)/python -m host_twin replay out/street.wav --all --plot out/street.png
	@echo "The plot is out/street.png, and the true labels are in out/street.txt."
	@echo "To use siren-twin in this shell, run: . $(BIN)/activate"

station-demo: $(VENV)/test.stamp
	$(BIN)/python -m tools.station_demo $(ARGS)

test: $(VENV)/test.stamp
	$(BIN)/python -m pytest $(ARGS)

# With FILE, COMPILER or FLAGS, it compares that recording or that build instead; see docs/parity.md.
parity: $(VENV)/test.stamp
ifeq ($(FILE)$(COMPILER)$(FLAGS)$(RUNNER),)
	$(BIN)/python -m pytest -m '' tests/parity tests/detector $(ARGS)
	$(BIN)/python -m tools.budget
else
	@$(BIN)/python -m tools.parity --compiler="$$COMPILER" --flags="$$FLAGS" --runner="$$RUNNER" $(ARGS) -- $${FILE:+"$$FILE"}
endif

# It prints Markdown, and times the commands that need PyTorch only if that is installed; see docs/speed.md.
bench: $(VENV)/test.stamp
	@$(BIN)/python -m tools.bench $(ARGS)

lint: $(VENV)/test.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "This needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/base.stamp: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/test.stamp: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$(TEST_EXTRAS)]'
	@touch $@ $(VENV)/base.stamp

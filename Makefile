# Each target does its own set-up. ARGS goes to the program that the target runs.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),.venv/Scripts,.venv/bin)
PREPARE := $(PYTHON) packaging/prepare.py qt
XVFB := xvfb-run --auto-servernum --server-args="-screen 0 1400x900x24"

.PHONY: run test lint mutate test-real bench bundle test-bundle lock
.NOTPARALLEL:

run:
	@$(PREPARE) screen
	$(BIN)/picker $(ARGS)

test:
	@$(PREPARE) test
	$(BIN)/pytest $(ARGS)

lint:
	@$(PREPARE)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# ARGS names the modules to break and the tests that should notice: picker/catalog tests/catalog
mutate:
	@$(PREPARE) test
	$(BIN)/python -m tests.mutate $(ARGS)

test-real:
	@$(PREPARE) screen xvfb npm micromamba
	$(XVFB) $(BIN)/pytest tests/real $(ARGS)

bench: dist/.folder
	@$(PREPARE) screen xvfb npm micromamba
	$(XVFB) $(BIN)/python -m tests.bench $(ARGS)

bundle: dist/.downloads

test-bundle: bundle
	@$(PREPARE) screen xvfb test-bundle
	$(BIN)/pytest tests/e2e $(ARGS)

dist/.folder: $(shell find picker resources packaging -name __pycache__ -prune -o -print) requirements.lock
dist/.downloads: dist/.folder
# A stamp has the time at which its step began, so that an edit made meanwhile counts as newer.
dist/.folder dist/.downloads:
	@$(PREPARE) screen bundle
	@mkdir -p dist && touch $@.begun
	$(BIN)/python packaging/build.py $(@:dist/.%=%)
	@mv $@.begun $@

# Needs uv. Pins that still fit are kept; ARGS=--upgrade moves them.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" --quiet --output-file requirements.lock $(ARGS)

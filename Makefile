PYTHON ?= python3
BIN := .venv/bin
MODULES := $(abspath $(dir $(wildcard */Resources)))
# Without a display, Slicer runs on a virtual one.
SCREEN := $(if $(DISPLAY)$(filter Darwin,$(shell uname)),,xvfb-run -a -s "-screen 0 1600x1100x24")
# In a scratch folder, since Slicer leaves an empty DICOM database where it starts.
DESKTOP = mkdir -p build/desktop && cd build/desktop && $(SCREEN) "$(or $(SLICER),$(error Set SLICER to the Slicer program))" --no-splash --ignore-slicerrc \
	--additional-module-paths $(MODULES)

.PHONY: demo test test-desktop desktop-deps bench validate

demo: .venv/installed
	$(BIN)/osteomorph demo -o demo-output

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy Common/osteomorph $(foreach module,$(MODULES),$(module)/$(notdir $(module)).py)
	$(BIN)/lint-imports
	$(BIN)/pytest

desktop-deps:
	$(DESKTOP) --no-main-window --python-script $(CURDIR)/Testing/Desktop/install.py

# ONLY=word runs the tests that have the word in their name.
test-desktop: desktop-deps
	$(DESKTOP) --testing --python-script $(CURDIR)/Testing/Desktop/run.py $(ONLY)

bench: .venv/installed-train
	for name in cranio shape cvm bone spine trainings; do $(BIN)/python benchmarks/$$name.py || exit; done
	$(if $(SLICER),$(SCREEN)) $(BIN)/python benchmarks/interfaces.py

# With WORK=folder, the networks for the held-out figures are trained there first: hours without a GPU.
# UNSEEN=folder names further sonograms.
validate: .venv/installed-train
	$(if $(WORK),$(BIN)/python training/cvm_networks.py $(WORK))
	$(BIN)/python validation/cvm.py $(WORK)
	$(BIN)/python validation/spine.py $(if $(WORK),--held-out $(WORK)) $(if $(UNSEEN),--unseen $(UNSEEN))
	for name in cranio shape bone cohort; do $(BIN)/python validation/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[test,cluster]"
	touch $@ .venv/installed

.venv/installed-train: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[bench,train]"
	touch $@ .venv/installed

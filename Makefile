# Needs Python 3.11 or later, and make. Everything else is installed into .venv.
PYTHON ?= python3
MAMBA ?= micromamba
# The chapters that refresh, seeds, binder and alone act on, by the start of their names.
CHAPTER ?=
SEEDS ?= 1 2 3
# How many chapters run at once. Each takes up to 1.5 GB.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

BIN := .venv/bin
PUBLISH := $(BIN)/python -m benchmarks.publish
WITH_PEERS := _build/benchmark-env/bin/python
READY := .venv/.ready
NOTEBOOKS := $(sort $(wildcard book/*.ipynb))
CHOSEN := $(sort $(wildcard book/$(CHAPTER)*.py))
EXECUTED := $(NOTEBOOKS:book/%=_build/executed/%)
PACKAGE := $(shell find src/helpers -name '*.py')

.PHONY: book site pdf check test lint unit outputs nbval browser benchmark installs versions lab refresh seeds binder alone homework marks clean

# A chapter to a core, with one thread each.
book: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(MAKE) --jobs $(JOBS) site

site: $(EXECUTED)
	$(BIN)/python -m tools.build _build/executed _build

pdf: book
	$(BIN)/python -m tools.pdf _build/html _build/beyond-the-mean.pdf

# One thread each, since two parts run at a time.
check test: export OMP_NUM_THREADS := 1
check test: export OPENBLAS_NUM_THREADS := 1

check: lint
	$(BIN)/pytest -q -n 2 -m "not slow" tests --ignore tests/browser --ignore tests/tools

test: lint
	$(MAKE) --jobs 2 unit outputs browser

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

unit: $(READY)
	$(BIN)/pytest -q tests src --doctest-modules --ignore tests/browser

# These skip where Chromium or Firefox is missing.
browser: site
	$(BIN)/pytest -q -rs -n 2 --dist loadfile tests/browser

outputs: $(EXECUTED)
	$(BIN)/python -m tools.outputs $^

# The same comparison, in a run of its own.
nbval: $(READY)
	TQDM_DISABLE=1 $(BIN)/pytest -q --nbval --nbval-current-env $(NOTEBOOKS)

# These are the user's own words: make must not expand a $ in them, nor the shell.
unexport DATA SMALL TEXTBOOK FOLDER
benchmark: export GIVEN_DATA := $(value DATA)
benchmark: export GIVEN_SMALL := $(value SMALL)
benchmark: export GIVEN_TEXTBOOK := $(value TEXTBOOK)

# The students' notebooks, and the marks for a folder of them.
homework: $(READY)
	$(BIN)/python -m tools.homework write

marks: export GIVEN_FOLDER := $(value FOLDER)
marks: $(READY)
	@$(BIN)/python -m tools.homework mark -- "$$GIVEN_FOLDER"

lab: $(READY)
	$(BIN)/jupyter lab book

# Rewrite the notebooks, outputs and all, from their .py files.
refresh: $(READY)
	$(BIN)/python -m tools.refresh $(CHOSEN)

# Check that the chapters' claims hold for other seeds.
seeds: $(READY)
	for seed in $(SEEDS); do for name in $(CHOSEN:book/%.py=%.ipynb); do \
	  $(BIN)/python -m tools.run book/$$name _build/seed-$$seed/$$name -p seed $$seed || exit 1; \
	done; done

# Create the environment that Binder builds, and run the chapters in it.
binder:
	$(MAMBA) create --yes --prefix $(CURDIR)/_build/binder-env --file environment.yml
	for name in $(CHOSEN:book/%.py=%.ipynb); do \
	  $(MAMBA) run --prefix $(CURDIR)/_build/binder-env \
	    python -m tools.run book/$$name _build/binder/$$name || exit 1; \
	done

# Run each downloaded notebook outside the checkout, in a fresh environment.
alone: book
	$(BIN)/python -m tools.alone _build/html $(CHAPTER)

# The peers need older libraries than the book, so they get an environment of their own.
benchmark: $(READY) _build/benchmark-env/.ready
	$(WITH_PEERS) -m benchmarks.accuracy "$$GIVEN_DATA" _build/benchmarks/accuracy.csv
	$(BIN)/python -m benchmarks.summary _build/benchmarks/accuracy.csv | $(PUBLISH) "Accuracy"
	$(WITH_PEERS) -m benchmarks.everyday _build/benchmarks/everyday.csv | $(PUBLISH) "Counts, amounts and shares"
	$(WITH_PEERS) -m benchmarks.joint _build/benchmarks/joint.csv | $(PUBLISH) "Several targets"
	[ -z "$$GIVEN_SMALL" ] || $(BIN)/python -m benchmarks.small_tables "$$GIVEN_SMALL" | $(PUBLISH) "Small tables"
	$(BIN)/python -m benchmarks.textbook $${GIVEN_TEXTBOOK:+"$$GIVEN_TEXTBOOK"} | $(PUBLISH) "Beside the textbook"
	$(WITH_PEERS) -m benchmarks.panels | $(PUBLISH) "Beside the textbook"
	$(BIN)/python -m benchmarks.invariance | $(PUBLISH) "What should not matter"
	$(WITH_PEERS) -m benchmarks.rates | $(PUBLISH) "Rates and tails"
	$(BIN)/python -m benchmarks.truths | $(PUBLISH) "Known truths"
	$(BIN)/python -m benchmarks.supports | $(PUBLISH) "Inferred supports"
	$(BIN)/python -m benchmarks.handing_over | $(PUBLISH) "Handing a model over"
	$(BIN)/python -m benchmarks.features | $(PUBLISH) "Dates and many categories"
	$(BIN)/python -m benchmarks.other_tables | $(PUBLISH) "Rotations"
	$(BIN)/python -m benchmarks.many_features | $(PUBLISH) "Many features"
	$(BIN)/python -m benchmarks.checking | $(PUBLISH) "Checks and explanations"
	$(BIN)/python -m benchmarks.verdicts _build/benchmarks/verdicts.csv | $(PUBLISH) "The verdict"
	$(BIN)/python -m benchmarks.ablation "$$GIVEN_DATA" _build/benchmarks/ablation.csv | $(PUBLISH) "What each part is worth"
	$(BIN)/python -m benchmarks.speed | $(PUBLISH) "Speed beside PyTorch"
	$(BIN)/python -m benchmarks.predicting | $(PUBLISH) "Predicting"
	$(BIN)/python -m benchmarks.scaling | $(PUBLISH) "Growth"
	$(BIN)/python -m benchmarks.reading | $(PUBLISH) "Growth"
	$(BIN)/python -m benchmarks.robustness _build/benchmarks/robustness.csv | $(PUBLISH) "Forty other tables"

# Build the package, and try each way of installing it, outside the checkout.
installs: $(READY)
	$(BIN)/python -m tools.installs

# Test it on the oldest libraries that it declares, and on the newest Python.
versions: $(READY)
	$(BIN)/python -m tools.installs --versions $(MAMBA)

clean:
	rm -rf _build

# A .venv whose first install failed is thrown away, since its Python may be the cause.
$(READY): pyproject.toml
	@if [ -e .venv/.unfinished ]; then rm -rf .venv; fi
	[ -d .venv ] || { mkdir .venv && touch .venv/.unfinished && $(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install --quiet --editable '.[book,dev]' || { \
	  echo 'docs/installing.md lists the systems that work. For another Python: make PYTHON=python3.13'; \
	  exit 1; }
	@rm -f .venv/.unfinished
	touch $@

_build/benchmark-env/.ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --editable '.[benchmark]'
# These pin an older torch and NumPy than they need, so the extra lists what they use.
# NumPy 1 does not know recent processors, and multiplies matrices three times as slowly.
	$(@D)/bin/python -m pip install --quiet --no-deps 'lightgbmlss==0.6.*' 'scikit-mdn==0.0.3'
	touch $@

_build/executed/%.ipynb: book/%.ipynb book/%.py $(PACKAGE) $(READY)
	$(BIN)/python -m tools.run $< $@

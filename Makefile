# Each target creates the environment that it needs in .venv, so Python 3.11+ and make are enough.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --only-binary :all:
JUDGES ?= fixed moving swarm
SAMPLE := sample_videos/street.avi

.PHONY: demo test test-oldest lint paper accuracy bench train docs variants fuzz clean
.DELETE_ON_ERROR:

demo: $(VENV)/.core
	$(BIN)/sbsdb run $(SAMPLE) --window 5 --out out/demo/masks/ \
		--background out/demo/background.mp4 --difference out/demo/difference.mp4
	$(BIN)/sbsdb eval out/demo/masks/ sample_videos/street_truth.avi

test: $(VENV)/.dev
	$(BIN)/pytest -n auto $(ARGS)

test-oldest: $(VENV)/.core
	$(PYTHON) -m venv --clear $(VENV)/oldest
	grep -oE '[a-z-]+>=[0-9][0-9.]*' pyproject.toml | sed 's/>=/==/' > $(VENV)/oldest/bounds.txt
	$(VENV)/oldest/bin/pip install --quiet --constraint $(VENV)/oldest/bounds.txt --editable '.[dev]'
	$(VENV)/oldest/bin/pytest -n auto

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

paper: $(VENV)/.core
	$(BIN)/python -m benchmarks.figures out/paper

accuracy: $(VENV)/.bench $(VENV)/.bytetrack
	@test -n "$(DATA)" || { echo "usage: make accuracy DATA=folder-of-sequences [ARGS=--help]" >&2; exit 2; }
	$(BIN)/python -m benchmarks.accuracy "$(DATA)" $(ARGS)

bench: $(VENV)/.bench $(VENV)/.dvr-scan
	$(BIN)/python -m benchmarks.speed --dvr-scan $(VENV)/dvr-scan/bin/dvr-scan $(ARGS)

# The MALLOC settings keep the C library from giving back memory that the next step needs again.
train: $(VENV)/.train
	mkdir -p out
	for judge in $(JUDGES); do \
		MALLOC_MMAP_THRESHOLD_=4000000000 MALLOC_TRIM_THRESHOLD_=4000000000 OPENBLAS_NUM_THREADS=1 \
			$(BIN)/python -m training $$judge out/$$judge.npz $(ARGS) \
			$(if $(ARGS),,&& cp out/$$judge.npz sbsdb_cli/methods/diffusion/judge/) || exit; \
	done

docs: $(VENV)/.dev
	$(BIN)/python docs/make_reference.py > docs/commands.md
	$(BIN)/sbsdb preview $(SAMPLE) --out out/preview.png --at 40 --exclude 0,0,256,40
	cp out/preview.png docs/preview.png
	$(BIN)/sbsdb track $(SAMPLE) --line gate=128,100,128,256 --map out/map.png
	$(BIN)/python -c "from PIL import Image; Image.open('out/map.png').reduce(2).save('docs/map.png')"
	$(BIN)/python -m docs.make_stages docs/stages.png
	$(BIN)/python -m docs.make_report docs/report.png

variants: $(VENV)/.dev
	mkdir -p out
	$(BIN)/python -m tests.compiled.variants > out/variants.json
	mv out/variants.json sbsdb_cli/compiled/

fuzz: $(VENV)/.dev
	SBSDB_FUZZ_COPIES=1200 $(BIN)/pytest -n auto tests/read/test_fuzz.py

clean:
	rm -rf $(VENV) out

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	touch $@

# The package with ByteTrack asks for a second OpenCV, which would overwrite the first.
$(VENV)/.bytetrack: $(VENV)/.bench
	$(PIP) supervision rich
	$(PIP) --no-deps trackers
	touch $@

# DVR-Scan pins its own OpenCV, NumPy and Click, so it cannot share the others' environment.
$(VENV)/.dvr-scan: $(VENV)/.core
	$(PYTHON) -m venv $(VENV)/dvr-scan
	$(VENV)/dvr-scan/bin/pip install --quiet dvr-scan-headless
	touch $@

$(VENV)/.dev $(VENV)/.bench $(VENV)/.train: $(VENV)/.%: $(VENV)/.core
	$(PIP) --no-binary trackpy --editable '.[$*]'
	touch $@

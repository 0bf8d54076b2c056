# Each target creates the environment that it needs in .venv, so Python 3.11+ and make are enough.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --only-binary :all:
SAMPLE := sample_videos/street.avi

.PHONY: demo test test-oldest lint paper accuracy bench docs fuzz clean
.DELETE_ON_ERROR:

demo: .venv/.core
	$(BIN)/sbsdb run $(SAMPLE) --window 5 --out out/demo/masks/ \
		--background out/demo/background.mp4 --difference out/demo/difference.mp4
	$(BIN)/sbsdb eval out/demo/masks/ sample_videos/street_truth.avi

test: .venv/.dev
	$(BIN)/pytest -n auto

test-oldest: .venv/.core
	$(PYTHON) -m venv --clear .venv/oldest
	grep -oE '[a-z-]+>=[0-9][0-9.]*' pyproject.toml | sed 's/>=/==/' > .venv/oldest/bounds.txt
	.venv/oldest/bin/pip install --quiet --constraint .venv/oldest/bounds.txt --editable '.[dev]'
	.venv/oldest/bin/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

paper: .venv/.core
	$(BIN)/python -m benchmarks.figures out/paper

accuracy: .venv/.bench
	@test -n "$(DATA)" || { echo "usage: make accuracy DATA=folder-of-sequences [ARGS=--help]" >&2; exit 2; }
	$(BIN)/python -m benchmarks.accuracy "$(DATA)" $(ARGS)

bench: .venv/.bench .venv/.dvr-scan
	$(BIN)/python -m benchmarks.speed --dvr-scan .venv/dvr-scan/bin/dvr-scan $(ARGS)

docs: .venv/.core
	$(BIN)/python docs/make_reference.py > docs/commands.md
	$(BIN)/sbsdb preview $(SAMPLE) --out out/preview.png --at 40 --exclude 0,0,256,40
	cp out/preview.png docs/preview.png

fuzz: .venv/.dev
	SBSDB_FUZZ_COPIES=1200 $(BIN)/pytest -n auto tests/read/test_fuzz.py

clean:
	rm -rf .venv out

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

# DVR-Scan pins its own OpenCV, NumPy and Click, so it cannot share the others' environment.
.venv/.dvr-scan: .venv/.core
	$(PYTHON) -m venv .venv/dvr-scan
	.venv/dvr-scan/bin/pip install --quiet dvr-scan-headless
	touch $@

.venv/.dev .venv/.bench: .venv/.%: .venv/.core
	$(PIP) --no-binary trackpy --editable '.[$*]'
	touch $@

PYTHON ?= python3
STUDY ?= params/quickstart.yaml
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint requirements/pins.txt

.PHONY: run example test lint lab bench

run: .venv/ready
	$(BIN)/swaybench run "$(STUDY)" $(ARGS)

# From a copy, so that the stored example stays as it is.
example: .venv/ready
	rm -rf outputs/.example
	mkdir outputs/.example
	cp -R outputs/example outputs/.example/
	$(BIN)/swaybench report params/example.yaml --out outputs/.example
	$(BIN)/python -m webbrowser "$$(echo "$(CURDIR)"/outputs/.example/example/*/report/index.html)"

# Compiled first: where bytecode is not written, each command that a test starts would compile it again.
# Three workers keep two cores busy while a test waits for a server.
test: .venv/ready-dev
	$(BIN)/python -m compileall -q lib
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/ready
	$(BIN)/jupyter lab $(ARGS)

bench: .venv/ready-dev .venv-peers/ready
	$(BIN)/python tests/benchmarks/local_speed.py
	$(BIN)/python tests/benchmarks/hosted_speed.py
	$(BIN)/python tests/benchmarks/overhead.py
	$(BIN)/python tests/benchmarks/long_prompt.py
	$(BIN)/python tests/benchmarks/scale.py
	$(BIN)/python tests/benchmarks/sheet_scale.py

.venv/ready: pyproject.toml requirements/pins.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("swaybench needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@echo "Step 1 of 2: compiling llama.cpp for this CPU. It takes about 3 minutes on 2 cores, once."
	SKBUILD_CMAKE_DEFINE="LLAVA_BUILD=OFF;CMAKE_PROJECT_llama.cpp_INCLUDE=$(CURDIR)/requirements/llama-core-only.cmake" \
		$(INSTALL) llama-cpp-python
	@echo "Step 2 of 2: installing JupyterLab and the other packages. It takes about 2 minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/ready-dev: .venv/ready
	$(INSTALL) --editable ".[dev,cluster]"
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install chromium || echo "No Chromium found: the browser tests will be skipped."
	@touch $@

.venv-peers/ready: requirements/peers.txt requirements/peers-hosted.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --disable-pip-version-check --quiet $(addprefix --requirement ,$^)
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
LOCKING := --universal --python-version 3.11 --generate-hashes --no-header --no-annotate --quiet
# .ci/run names uv here, which is quicker.
INSTALL_LOCKED ?= $(BIN)/python -m pip install --no-compile
# pip would compile every file, on one core. `install` uses all cores, and leaves these out.
SELDOM_IMPORTED := /(tests|ray)/

.PHONY: install demo test lint test-quick test-slow test-agents test-server lock docs

install: .venv/installed

.venv/installed: requirements-dev.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "skilleval needs Python 3.11 or later. Name one: make install PYTHON=python3.12")'
	@echo "Installing into .venv (once; a minute or two)"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL_LOCKED) --quiet --require-hashes --no-deps -r requirements-dev.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@$(BIN)/python -m compileall -q skilleval
	@$(BIN)/python -m compileall -qq -j 0 -x '$(SELDOM_IMPORTED)' .venv/lib || true
	@touch $@

demo: install
	$(BIN)/skilleval demo

test: lint test-quick

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-quick: install
	$(BIN)/pytest -rs -n 3 --dist loadgroup -m "not slow"

# Needs Java, LibreOffice and bubblewrap.
test-slow: install
	$(BIN)/pytest -rs -m slow

# Needs Linux, npm, iproute2, bubblewrap, socat and ripgrep.
test-agents: install
	tests/real_agents/run.sh

# Needs Linux, micromamba, iproute2 and a C++ compiler.
test-server: install
	PYTHON=$(PYTHON) tests/real_server/run.sh

# Needs uv. requirements.lock is the part that the GitHub Action installs.
# This format records versions and hashes, and no download addresses.
lock:
	uv pip compile pyproject.toml --all-extras --group build --group dev \
		$(LOCKING) --output-file requirements-dev.lock
	uv pip compile pyproject.toml --extra acp --extra local --extra mcp --group build \
		--constraint requirements-dev.lock $(LOCKING) --output-file requirements.lock

docs: install
	$(BIN)/python docs/json_types.py
	$(BIN)/python docs/generate.py

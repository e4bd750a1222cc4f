PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint requirements/constraints.txt
TEST_WEIGHTS := $(BIN)/python -m tests.support.assets
NPX := npx --yes --package
INPUTS := pyproject.toml $(wildcard requirements/*.txt)

.PHONY: serve serve-test-weights test lint benchmark check-image

serve: .venv/installed
	$(BIN)/facekeep serve $(ARGS)

serve-test-weights: .venv/installed
	$(TEST_WEIGHTS) $(BIN)/facekeep serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPX) @biomejs/biome@2.2.4 biome ci
	$(NPX) typescript@5.9.2 tsc --allowJs --checkJs --noEmit --strict --target es2023 \
		--module es2022 app/facekeep/console/*.js app/facekeep/console/*/*.js

benchmark: .venv/installed-dev
	$(TEST_WEIGHTS) $(BIN)/python -m benchmarks $(ARGS)

check-image: .venv/installed-dev
	$(BIN)/pytest tests/check_image.py $(ARGS)

.venv/installed: $(INPUTS)
	@echo "Installing into .venv. torch, for FaceNet, is large, so the first time takes minutes."
	$(PYTHON) -m venv .venv
	$(PIP) --editable '.[facenet]'
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --requirement requirements/dev.txt
	touch $@

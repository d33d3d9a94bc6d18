PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: help install demo test lint check-deploy constraints

help:  ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 16

install: $(VENV)/.base  ## Install intentd into .venv

demo: $(VENV)/.base  ## Train the two bundled bots and serve them; ARGS="--port 9000" passes flags
	$(BIN)/intentd demo $(ARGS)

test: $(VENV)/.test  ## Run the tests; ARGS="-k store" picks some
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.lint  ## Check style, types and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-deploy: $(VENV)/.deploy  ## Lint the Dockerfiles and build the Compose and Kubernetes files
	PATH="$(abspath $(BIN)):$$PATH" sh deploy/check.sh

constraints:  ## Pin dependencies again after a change to pyproject.toml (needs uv)
	uv pip compile pyproject.toml --extra test --extra lint --extra deploy --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"intentd needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	@touch $@ $(VENV)/.base

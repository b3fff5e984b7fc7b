PYTHON ?= python3
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
QUESTION := What makes a good travelling companion?
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test test-quick test-cluster lint benchmark

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Paddock needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@echo "Installing Airflow, torch and transformers. It takes a few minutes."
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests?/' .venv/lib || true  # As pip would, but on every core.
	@touch $@

demo: install
	@$(BIN)/paddock up --detach $(if $(PORT),--port $(PORT)) >/dev/null
	@record=$$($(BIN)/paddock submit '$(MODEL)' --json) && \
	id=$$(printf %s "$$record" | $(BIN)/python -c 'import json, sys; print(json.load(sys.stdin)["submission_id"])') && \
	$(BIN)/paddock show "$$id" --wait && \
	printf '\nYou: %s\n' '$(QUESTION)' && \
	reply=$$($(BIN)/paddock chat "$$id" --message '$(QUESTION)') && \
	printf 'Bot: %s\n\nTo chat on: $(BIN)/paddock chat %s\nTo stop:    $(BIN)/paddock down\n\n' "$$reply" "$$id"
	@$(BIN)/paddock up --detach

test: install
	$(BIN)/pytest -m 'not cluster$(if $(ONLY), and $(ONLY))'

test-cluster: install
	$(BIN)/pytest -m cluster

test-quick: install
	$(BIN)/pytest -m 'not slow and not cluster'

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

requirements.txt: $(INSTALLED)
	$(BIN)/python deploy/pin_requirements.py >$@

benchmark: install
	for name in overhead quantizer_memory upload engine front scorer ratings retirement; do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done

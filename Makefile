PYTHON ?= $(or $(wildcard .venv/bin/python),python3)
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
VARY ?= temperature=0.3,1.0,2.5
CHATS ?= examples/chats.jsonl
TOKENS ?= 48
QUESTION := What makes a good travelling companion?
BENCHMARKS ?= overhead quantizer_speed quantizer_overlap quantizer_quality quantizer_verify upload engine \
	front scorer ratings retirement scale crowd waiting year web sizes shared_engine tournament_rule tournament scrape
VLLM ?= vllm
VLLM_VERSION = $(shell sed -n 's/^VLLM_VERSION = "\([^"]*\)".*/\1/p' include/paddock/contracts/service.py)
VLLM_FACTS := tests/vllm/facts.json include/paddock/serving/engines/vllm_support.json
BIN := .venv/bin
READ = $(BIN)/python -c 'import json, sys; print(json.load(sys.stdin)$1)'
INSTALLED := .venv/.installed
SELDOM_IMPORTED := /(tests?|kubernetes/aio|transformers/models/(?!auto|bert|deberta|llama)[^/]+|torch/(testing|onnx)|libcst|mypyc?|networkx|pyathena)/

.PHONY: install demo test test-quick test-cluster test-faults test-images test-vllm vllm-facts lint benchmark docs/settings.md

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Paddock needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@echo "Installing Airflow, torch and transformers. It takes a few minutes."
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	@$(BIN)/python -m compileall -qq -j 0 -x '$(SELDOM_IMPORTED)' .venv/lib include plugins || true  # On every core.
	@touch $@

demo: install
	@login=$$($(BIN)/paddock up --detach $(if $(PORT),--port $(PORT))) && \
	started=$$($(BIN)/paddock tournament run '$(MODEL)' --purpose assistant --vary '$(VARY)' --keep 1 \
		--chats '$(CHATS)' --set best_of=1 --set max_output_tokens=$(TOKENS) \
		$(if $(CHECK),--check '$(CHECK)') --json) && \
	name=$$(printf %s "$$started" | $(call READ,["name"])) && \
	$(BIN)/paddock tournament show "$$name" --wait && \
	id=$$($(BIN)/paddock tournament show "$$name" --json | $(call READ,["standings"][0]["submission_id"])) && \
	printf '\nYou: %s\n' '$(QUESTION)' && \
	reply=$$($(BIN)/paddock chat "$$id" --message '$(QUESTION)') && \
	printf 'Bot: %s\n\nTo chat on: $(BIN)/paddock chat %s\nTo stop:    $(BIN)/paddock down\n\n%s\n' \
		"$$reply" "$$id" "$$login"

test: install
	$(BIN)/pytest -m 'not cluster and not faults$(if $(ONLY), and $(ONLY))'

test-cluster: install
	$(BIN)/pytest tests/cluster -m 'not faults'

test-faults: install
	$(BIN)/pytest tests/faults -m faults

test-images: install
	$(BIN)/pytest --capture=no tests/images/check.py

test-vllm: install
	TEST_VLLM='$(VLLM)' $(BIN)/pytest tests/paddock/serving/test_vllm*.py

vllm-facts: install
	$(PYTHON) -m venv .venv-vllm
	.venv-vllm/bin/pip install --quiet vllm==$(VLLM_VERSION)
	$(BIN)/python -m tests.vllm.remake .venv-vllm/bin/python
	git diff --exit-code $(VLLM_FACTS)

test-quick: install
	$(BIN)/pytest -m 'not slow and not cluster and not faults'

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

requirements.txt: $(INSTALLED)
	$(BIN)/python deploy/pin_requirements.py >$@

docs/settings.md: install
	page=$$($(BIN)/python docs/list_settings.py) && printf '%s\n' "$$page" >$@

benchmark: install
	for name in $(BENCHMARKS); do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done

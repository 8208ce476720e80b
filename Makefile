# Every library has a wheel for the version in .python-version. A later one may need a compiler.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: help run demo test lint format test-interop test-wheel test-deploy chaos fuzz peers bench proto
# A half-made .venv must not pass for a finished one.
.DELETE_ON_ERROR:

help: ## List these targets
	@awk -F':.*## ' '/^[a-z-]+:.*## /{printf "  %-13s %s\n", $$1, $$2}' Makefile

run: .venv/.base ## Start the collector; pass options as ARGS="--export http://backend:4318"
	@exec $(BIN)/genai-collector run $(ARGS)

demo: .venv/.base ## Send sample spans through a real service
	@$(BIN)/genai-collector demo

test: .venv/.dev ## Run the tests that need only Python
	$(BIN)/python -m pytest -q -n 3 $(ARGS)

lint: .venv/.dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: .venv/.dev ## Format the code
	$(BIN)/ruff check --fix --quiet .
	$(BIN)/ruff format .

test-wheel: .venv/.dev ## Install a wheel and a git URL outside the checkout, and push a span through each
	$(BIN)/python -m pytest -q tests/packaging

test-deploy: .venv/.dev ## Check the image, Compose, Kubernetes and monitoring files, with a real Prometheus
	bash tests/deploy/setup.sh
	$(BIN)/python -m pytest -q tests/deploy $(ARGS)

test-interop: .venv/.dev peers ## Test with the Go Collector, Kafka, real backends, Chromium and other languages' SDKs
	bash tests/interop/setup.sh
	bash tests/interop/setup_backends.sh
	$(BIN)/python -m pytest -q tests/interop $(ARGS)

chaos: .venv/.dev ## Kill, stall and starve the service, and count what is lost
	$(BIN)/python -m tests.chaos $(ARGS)

fuzz: .venv/.dev ## Fuzz the codecs with atheris
	$(PIP) atheris
	$(BIN)/python -m tests.fuzz $(ARGS)

peers: ## Build the Go Collector and install Rotel, into .peers/
	bash bench/peers/build.sh

bench: .venv/.dev ## Measure; choose groups with ARGS="--only peers,width"
	$(BIN)/python -m bench $(ARGS)

proto: .venv/.dev ## Regenerate the protobuf views
	$(PIP) grpcio-tools
	$(BIN)/python -m grpc_tools.protoc -Igenai_collector/otlp=proto --python_out=service --pyi_out=service genai_collector/otlp/views.proto

.venv/pyvenv.cfg: .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed: make PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv --clear .venv

.venv/.base: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(PIP) --editable .
	@touch $@

.venv/.dev: .venv/.base requirements-dev.txt
	$(PIP) --editable '.[all]' --requirement requirements-dev.txt
	@touch $@

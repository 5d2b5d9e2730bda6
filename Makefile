PYTHON ?= python3
INSTALLED := .venv/.installed
PEER := .venv/peer/.installed

# DVC starts each stage with the first `python` on PATH.
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run general study ablation test test-slow lint bench bench-training install docs lock

run: $(INSTALLED)
ifeq ($(origin PROFILE),command line)
	@.venv/bin/python scripts/set_profile.py "$$PROFILE"
endif
	.venv/bin/dvc repro

PYTEST := OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test: $(INSTALLED)
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(INSTALLED)
	$(PYTEST) -m slow $(ARGS)

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

general: $(INSTALLED)
	cd general && dvc repro && cp -R models/shipped/. ../src/parasure/runtime/general_model \
		&& cp -R models/shipped_student/. ../src/parasure/runtime/general_model/fast

study: $(INSTALLED)
	cd studies && dvc repro && python -m study.papers

ablation: $(INSTALLED)
	cd studies && python -m study.ablation $(ARGS)

bench: $(INSTALLED) $(PEER)
	.venv/bin/python benchmarks/scoring.py $(ARGS)

bench-training: $(INSTALLED)
	.venv/bin/python benchmarks/training.py $(ARGS)

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml scripts/install.sh
	PYTHON="$(PYTHON)" sh scripts/install.sh
	@touch $@

$(PEER): benchmarks/peer.lock scripts/install.sh | $(INSTALLED)
	PYTHON="$(PYTHON)" sh scripts/install.sh peer
	@touch $@

docs: $(INSTALLED)
	.venv/bin/python scripts/write_reference.py

lock: $(INSTALLED)
	sh scripts/lock.sh

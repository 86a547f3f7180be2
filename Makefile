# Every target sets up what it needs, in .venv and .tools.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal
FOLDERS := $(patsubst %/py.typed,%,$(wildcard */py.typed))
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: demo install test test-slow test-extended lint faults icarus tools pins

demo: .venv/base
	@$(BIN)/scalynet demo

install: .venv/all

test: .venv/dev icarus
	$(PYTEST) -m "not slow and not real_data and not extended"

test-slow: .venv/dev tools
	$(PYTEST) -m "(slow or real_data) and not extended"

test-extended: .venv/dev tools
	$(PYTEST) -m extended

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright

faults: .venv/dev icarus
	$(BIN)/python tests/faults.py

icarus:
	@sh .ci/tools iverilog

tools:
	@sh .ci/tools iverilog verilator icetime riscv64-unknown-elf-gcc espeak-ng

pins: .venv/dev
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

# pip's editable install is an import hook, which editors and mypy cannot follow. So the folders are
# also put on Python's path, as links in a folder named scalynet.
.venv/links: pyproject.toml | $(BIN)/python
	@rm -rf $@ && mkdir -p $@/scalynet
	@ln -s $(addprefix ../../../,$(FOLDERS)) $@/scalynet
	@cd .venv/lib/python*/site-packages && echo ../../../links > scalynet-links.pth

.venv/base: pyproject.toml constraints.txt | $(BIN)/python .venv/links
	$(INSTALL) --editable .
	@touch $@

.venv/all .venv/dev: pyproject.toml constraints.txt | $(BIN)/python .venv/links
	$(INSTALL) --editable ".[$(@F)]"
	@touch $@

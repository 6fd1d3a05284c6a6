# Rows of each set for `make bench`, or "all".
SAMPLE ?= 20
DETECTORS ?= accurate,fast
DATA ?= ../shared/data
# More options for bench-questions or bench-graphs: see grounded-bench --help.
OPTIONS ?=

.PHONY: demo test up url psql down build install lint bench bench-detection bench-questions bench-graphs bench-generator
.NOTPARALLEL:

demo: up
	@scripts/server psql -Xq -v ON_ERROR_STOP=1 -P pager=off -f examples/demo.sql
	@echo 'The server is still running: "make psql" connects, "make down" stops it.'

test: build
	@scripts/server with scripts/test

up: build
	@scripts/server up

url psql down:
	@scripts/server $@

build:
	@scripts/tools cargo build --release --locked --workspace

install: PG_CONFIG ?= pg_config
install:
	scripts/tools env PGRX_PG_CONFIG_PATH="$$(command -v '$(PG_CONFIG)')" cargo build --release --locked --workspace
	scripts/install "$$('$(PG_CONFIG)' --pkglibdir)" "$$('$(PG_CONFIG)' --sharedir)"

lint:
	scripts/tools cargo fmt --all --check
	scripts/tools cargo clippy --release --locked --workspace --all-targets -- -D warnings
	scripts/tools ruff check .
	scripts/tools ruff format --check .
	scripts/tools mypy

BENCH = scripts/server with "$${CARGO_TARGET_DIR:-target}/release/grounded-bench" --data '$(DATA)'

bench: bench-detection bench-questions bench-graphs bench-generator

bench-detection: build
	@$(BENCH) --sample '$(SAMPLE)' detection --detectors '$(DETECTORS)'

bench-questions: build
	@$(BENCH) --sample '$(SAMPLE)' questions $(OPTIONS)

bench-graphs: build
	@$(BENCH) --sample all graphs --python "$$(scripts/python-with bench/requirements.txt)" $(OPTIONS)

bench-generator: build
	@$(BENCH) --sample all generator
	@$(BENCH) --sample all questions --sets test --every 8 \
		--functions oracolo:dense,oracolo:llm,oracolo:ranked,oracolo:hybrid,tog:llm,tog:bm25,tog:embedding,tog:ranker
	@$(BENCH) --sample '$(SAMPLE)' detection --detectors fast:rules,fast:llm

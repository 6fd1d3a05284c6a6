# Rows of each set for `make bench`, or "all".
SAMPLE ?= 20
# Rows of each set and kind for bench-speed, where one takes the slower baseline a minute or more.
SPEED_SAMPLE ?= 1
DETECTORS ?= accurate,fast
DATA ?= ../shared/data
# More options for bench-monitoring, bench-questions or bench-graphs: see grounded-bench --help.
OPTIONS ?=

.PHONY: demo test up url psql down build install package lint bench bench-detection bench-speed bench-monitoring bench-questions bench-graphs bench-generator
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
	@scripts/tools cargo build --release --locked --workspace $(if $(CUDA),--features grounded-engine/cuda)

install: PG_CONFIG ?= pg_config
install:
	@package=$$(scripts/package '$(PG_CONFIG)') && "$$package/install.sh" '$(PG_CONFIG)'

package:
	@package=$$(scripts/package '$(PG_CONFIG)') && \
		tar --create --gzip --owner 0 --group 0 --file "$$package.tar.gz" --directory "$${package%/*}" "$${package##*/}" && \
		echo "$$package.tar.gz"

lint:
	scripts/tools cargo fmt --all --check
	scripts/tools cargo clippy --release --locked --workspace --all-targets -- -D warnings
	scripts/tools ruff check .
	scripts/tools ruff format --check .
	scripts/tools mypy

BENCH = scripts/server with "$${CARGO_TARGET_DIR:-target}/release/grounded-bench" --data '$(DATA)'

bench: bench-detection bench-speed bench-monitoring bench-questions bench-graphs bench-generator

bench-detection: build
	@$(BENCH) --sample '$(SAMPLE)' detection --detectors '$(DETECTORS)'

bench-speed: build
	@$(BENCH) --sample '$(SPEED_SAMPLE)' speed --python "$$(scripts/python-with models/requirements.txt)"

bench-monitoring: build
	@$(BENCH) --sample '$(SAMPLE)' monitoring $(OPTIONS)

bench-questions: build
	@$(BENCH) --sample '$(SAMPLE)' questions $(OPTIONS)

bench-graphs: build
	@$(BENCH) --sample all graphs --python "$$(scripts/python-with bench/requirements.txt)" $(OPTIONS)

bench-generator: build
	@$(BENCH) --sample all generator
	@$(BENCH) --sample all questions --sets test --every 8 \
		--functions oracolo:dense,oracolo:llm,oracolo:ranked,oracolo:hybrid,tog:llm,tog:bm25,tog:embedding,tog:ranker
	@$(BENCH) --sample '$(SAMPLE)' detection --detectors fast:rules,fast:llm

# Sourced by the other scripts: where things live, and the environment that cargo needs.
set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cd "$repo"

die() {
    echo "error: $*" >&2
    exit 1
}
say() { echo "==> $*" >&2; }
short_hash() { sha256sum | cut -c1-10; }

# PostgreSQL refuses to run as root, and no other account can read root's home.
if [ "$(id -u)" = 0 ]; then
    : "${GROUNDED_HOME:=/var/cache/grounded}"
else
    : "${GROUNDED_HOME:=${XDG_CACHE_HOME:-$HOME/.cache}/grounded}"
fi
GROUNDED_HOME=$(realpath -m "$GROUNDED_HOME")

tools=$GROUNDED_HOME/tools-$(short_hash <environment.yml)
binaries=${CARGO_TARGET_DIR:-$repo/target}/release

export GROUNDED_MODEL_DIR=$GROUNDED_HOME/models
export ORT_DYLIB_PATH=$tools/lib/libonnxruntime.so
export PGRX_PG_CONFIG_PATH=$tools/bin/pg_config
export LIBCLANG_PATH=$tools/lib
# conda-forge's libclang comes without stddef.h and its kin; the C compiler has them.
BINDGEN_EXTRA_CLANG_ARGS="-I'$repo/scripts/include' -isystem '$("${CC:-cc}" -print-file-name=include)'"
export BINDGEN_EXTRA_CLANG_ARGS

# The server's account must be able to read what is installed for it.
umask 022

#!/bin/sh
# Installs grounded into a PostgreSQL @major@: ./install.sh [PG_CONFIG]
set -eu
umask 022

pg_config=${1:-pg_config}
version=$("$pg_config" --version)
case $version in
"PostgreSQL @major@"*) ;;
*) echo "error: this package is for PostgreSQL @major@, and $pg_config is of $version" >&2 && exit 1 ;;
esac

# By a rename, so that a running backend keeps the file that it has mapped.
copy() {
    (cd "$1" && find . -type f) | while read -r file; do
        install -D -m "$3" "$1/$file" "$2/$file.new"
        mv -f "$2/$file.new" "$2/$file"
    done
}
copy "$(dirname "$0")/lib" "$("$pg_config" --pkglibdir)" 755
copy "$(dirname "$0")/share" "$("$pg_config" --sharedir)" 644

[ -e "$("$pg_config" --sharedir)/extension/vector.control" ] || echo "warning: this server lacks pgvector, which grounded needs" >&2
echo "Installed. In a new database: CREATE EXTENSION grounded CASCADE; in one that has it: ALTER EXTENSION grounded UPDATE;"

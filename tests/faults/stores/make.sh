#!/bin/sh
# Prints a small store of the given tpctl's version, as SQL. Each release that changes the format
# adds one here, named by its version; none is ever changed.
#
#     tests/faults/stores/make.sh build/client/tpctl/tpctl >tests/faults/stores/0.1.0.sql
set -eu
program=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
# Jobs are stored with their environment, so that names no path of this machine.
tpctl() { env -i -C "$folder" PATH=/usr/bin:/bin TPOOL_DIR=. "$program" "$@" >/dev/null; }
submit() { tpctl submit --cwd / "$@"; }

tpctl pool create build --core 1 --max 3 --queue 10 --paused
submit --name greeting --key once -- printf '\377 hello\n'
submit --retries 1 --backoff 1ms -c "echo attempt \$TPOOL_ATTEMPT >&2; exit 3"
submit -- head -c 40000 /dev/zero
submit --hold -- true
tpctl cancel 4
submit --hold --env WORD=kept -- printenv WORD
submit --after 5 -- echo after
submit --pool build --priority 5 -- echo built
submit --at 2100-01-01T00:00:00Z -- true
submit --forget -- true
submit -- true
tpctl await -q 9 10
tpctl clean 10
tpctl shutdown

python3 - "$folder/store.db" <<'END'
import sqlite3
import sys

store = sqlite3.connect(sys.argv[1])
store.execute("UPDATE instance SET host = CAST('host' AS BLOB), boot_id = CAST('boot' AS BLOB)")
for pragma in ("auto_vacuum", "application_id", "user_version"):
    print(f"PRAGMA {pragma} = {store.execute(f'PRAGMA {pragma}').fetchone()[0]};")
print(*store.iterdump(), sep="\n")
END

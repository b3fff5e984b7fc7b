#!/usr/bin/env bash
# Start PostgreSQL on 127.0.0.1.
#
#   eval "$(postgres-up.sh STATE_DIR)"    # sets POSTGRES_URL, which names no database
#
# PORT       default 26460
# PASSWORD   of the user "paddock" (default: a new one)
source "$(dirname "$0")/common.sh"

PORT=${PORT:-26460}
BIN=$TOOLS/postgresql/bin

claim postgres "$PORT"
[[ -x $BIN/postgres ]] || micromamba create -y -q -p "$TOOLS/postgresql" -c conda-forge postgresql=17 >&2

# PostgreSQL refuses to be root. In a user namespace it is someone else, who owns root's files.
unprivileged=()
((EUID)) || unprivileged=(unshare --map-user=65534 --map-group=65534)
password=${PASSWORD:-$(openssl rand -hex 16)}
echo "$STATE/postgres" >>"$STATE/elsewhere"
echo "$password" >"$STATE/postgres.password"
"${unprivileged[@]}" "$BIN/initdb" --pgdata "$STATE/postgres" --username paddock --encoding UTF8 --no-sync \
  --auth scram-sha-256 --pwfile "$STATE/postgres.password" >"$STATE/logs/initdb.log"
rm "$STATE/postgres.password"
start postgres "${unprivileged[@]}" "$BIN/postgres" -D "$STATE/postgres" -h 127.0.0.1 -p "$PORT" -k '' -F \
  -c dynamic_shared_memory_type=mmap
await PostgreSQL "$BIN/pg_isready" -h 127.0.0.1 -p "$PORT"
echo "export POSTGRES_URL=postgresql://paddock:$password@127.0.0.1:$PORT"

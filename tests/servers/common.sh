# Shared by the *-up.sh scripts. Each takes a STATE_DIR, and down.sh STATE_DIR stops all that they started.
#
# TOOLS      where the binaries are cached (default ~/.cache/test-cluster)
set -euo pipefail

HERE=$(dirname "$(realpath "$0")")
STATE=$(realpath -m "${1:?usage: ${0##*/} STATE_DIR}")
TOOLS=$(realpath -m "${TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/test-cluster}")

die() { echo "${0##*/}: $*" >&2; exit 1; }

# claim NAME PORT...: check that the state directory is ours, and that NAME and its ports are free.
claim() {
  [[ ! -d $STATE || -z $(ls -A "$STATE") || -e $STATE/.test-servers ]] ||
    die "$STATE is not empty and is not a state directory"
  [[ ! -e $STATE/pids/$1 ]] || die "already up; run down.sh $STATE first"
  local port
  for port in "${@:2}"; do
    if (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then die "port $port is in use"; fi
  done
  mkdir -p "$TOOLS" "$STATE"/{pids,logs}
  chmod 700 "$STATE"
  touch "$STATE/.test-servers"
}

# start NAME COMMAND...: run detached. The start time guards against pid reuse.
start() {
  local name=$1; shift
  setsid "$@" >"$STATE/logs/$name.log" 2>&1 </dev/null &
  echo "$! $(cut -d' ' -f22 "/proc/$!/stat")" >"$STATE/pids/$name"
}

# await WHAT COMMAND...: retry for up to 90 s.
await() {
  local what=$1 deadline=$((SECONDS + 90)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "timed out waiting for $what; see $STATE/logs"
    sleep 0.3
  done
}

# Sourced by a test script whose arguments are the source and build folders. It moves to an empty folder.
set -euo pipefail
export source_dir=$1
build_dir=$2
PATH=$build_dir/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export GRIDLOOM_CACHE_DIR=$work/cache

fail() {
  printf 'FAILED: %s\n' "$@" >&2
  exit 1
}

# expect STATUS PATTERN COMMAND...: the command exits so, and a line of its output matches.
expect() {
  local status=0
  "${@:3}" >output 2>&1 || status=$?
  if [[ $status != "$1" ]] || ! grep -qE -- "$2" output; then
    fail "${*:3} gave status $status; expected $1 and /$2/" "$(cat output)"
  fi
}

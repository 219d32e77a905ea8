#!/usr/bin/env bash
# Includes point one way between the library's folders, and dependencies stay out of its public headers.
source "$(dirname "$0")/common.sh"

declare -A may_use=(
  [base]=''
  [plan]='base'
  [record]='base'
  [driver]='base'
  [memory]='base driver'
  [program]='base driver plan'
  [stream]='base driver memory record'
  [array]='base driver memory record stream'
  [launch]='base driver plan memory program record stream'
  [value]='base record'
  [pipeline]='base driver'
  [algorithm]='base driver plan memory program record stream launch'
  [cluster]='base plan program record algorithm'
  [mpi]='base cluster'
)
cd "$source_dir/runtime"
for folder in src/*/; do
  layer=$(basename "$folder")
  [[ -v may_use[$layer] ]] || fail "$folder is not a known layer"
  sed -n 's,^#include "\([^"]*\)/.*,\1,p' "$folder"* | while read -r used; do
    [[ " $layer ${may_use[$layer]} " == *" $used "* ]] || fail "$layer includes $used"
  done
done
if grep -rE '^#include ("|<.*[./])' include --exclude=interop.hpp --exclude=mpi.hpp | grep -v '<gridloom/'; then
  fail 'a public header includes a dependency'
fi

# Sourced by tests/scripts/releases.sh, in a copy of this folder, with its programs on the PATH.
: "${work:?}"

# prints TEXT COMMAND...: the command succeeds, and that is all of its output.
prints() {
  local got
  got=$("${@:2}") || fail "${*:2} failed" "$got"
  [[ $got == "$1" ]] || fail "${*:2} printed '$got'; expected '$1'"
}

# exits PATTERN COMMAND...: the command's status matches.
exits() {
  local status=0
  "${@:2}" >output 2>&1 || status=$?
  [[ $status =~ ^($1)$ ]] || fail "${*:2} gave status $status; expected $1" "$(cat output)"
}

# fresh_cache FILE...
fresh_cache() {
  rm -rf "$GRIDLOOM_CACHE_DIR"
  mkdir -m 700 "$GRIDLOOM_CACHE_DIR"
  (($# == 0)) || cp "$@" "$GRIDLOOM_CACHE_DIR"
}

check_programs() {
  local program
  for program in types arrays kernels lambdas algorithms partitioned; do GRIDLOOM_CACHE_MB=0 exits 0 $program; done
}

check_rest_of_programs() {
  local program
  for program in kernels algorithms partitioned; do GRIDLOOM_CACHE_MB=0 exits 0 quickly $program rest; done
  GRIDLOOM_CACHE_MB=0 expect 0 '^body 1 weighs 6$' quickly lambdas rest
}

check_tuning() {
  fresh_cache
  cp stored/*.tuning "$GRIDLOOM_CACHE_DIR/$(stored tuning_name)"
  prints '' stored load_tuning
  prints '' stored load_tuning # Now from the file that today's library wrote.
}

check_variables() {
  local bytes
  bytes=$(wc -c <stored/*.program)
  fresh_cache stored/*
  prints "$GRIDLOOM_CACHE_DIR 1 $bytes $((512 << 20))" stored cache
  GRIDLOOM_CACHE_MB=3 prints "$GRIDLOOM_CACHE_DIR 1 $bytes $((3 << 20))" stored cache
  GRIDLOOM_CACHE_MB=0 prints ' 0 0 0' stored cache
  prints 1 stored clear
  local unset=(env -u GRIDLOOM_CACHE_DIR -u XDG_CACHE_HOME -u LOCALAPPDATA HOME="$work/home")
  expect 0 "^$work/home/.cache/gridloom 0 " "${unset[@]}" stored cache
  expect 0 "^$work/local/gridloom 0 " "${unset[@]}" LOCALAPPDATA="$work/local" stored cache
  expect 0 "^$work/xdg/gridloom 0 " "${unset[@]}" XDG_CACHE_HOME="$work/xdg" stored cache

  local first
  first=$(GRIDLOOM_DEVICE=0 stored device)
  GRIDLOOM_DEVICE=${first^^} prints "$first" stored device
  GRIDLOOM_DEVICE=abacus exits 1 stored device
  GRIDLOOM_CACHE_MB=0 GRIDLOOM_CHECK=1 GRIDLOOM_TRACE=trace.json exits 0 stored index_outside
  expect 0 '^\{"traceEvents":\[' cat trace.json
  expect 0 '"ph":"X".*"cat":"build".*"ts":.*"dur":' cat trace.json
}

# The folder as the release left it. The release finds this entry under Oclgrind 21.10, with the options that wrote it.
check_folder() {
  local -x OCLGRIND_BUILD_OPTIONS=-debug-info-kind=line-tables-only
  fresh_cache stored/*
  expect 0 '^21 (cached|compiled)$' quickly stored multiply 3
  prints '14 compiled' quickly stored multiply 2
}

# An entry's name depends on the device, the driver and the library, so see where today's library puts the kernel that
# gives 14. The release's entry, which gives 21, takes that place.
check_cache() {
  fresh_cache
  prints '14 compiled' stored multiply 2
  local entries=("$GRIDLOOM_CACHE_DIR"/*.program) entry answer='14 compiled'
  # While the library calls its format 1, it must understand all that the release meant by that.
  [[ $(head -qn 1 "${entries[@]}" | sort -u) != 'gridloom program 1' ]] || answer='21 cached'
  prints '' stored transplant stored/*.program "${entries[@]}"
  prints "$answer" stored multiply 2
  # Unchanged, it holds another key and another driver's binary.
  for entry in "${entries[@]}"; do cp stored/*.program "$entry"; done
  prints '14 compiled' stored multiply 2
}

check_command() {
  local refused='[2-9]|[1-9][0-9]|1[01][0-9]' # Neither success, nor a failed job, nor a signal.
  exits 0 gridloom
  exits 0 gridloom -h
  exits 0 gridloom build --help
  expect 0 '^gridloom [0-9]+\.[0-9]+\.[0-9]+' gridloom --version
  expect 0 '^ +0: ' gridloom devices
  GRIDLOOM_DEVICE=abacus exits 1 gridloom devices
  exits "$refused" gridloom abacus
  exits "$refused" gridloom build
  exits "$refused" gridloom tune abacus
  exits "$refused" gridloom tune --elements 0

  fresh_cache stored/*
  expect 0 '^entries: 1$' gridloom cache
  expect 0 "^folder: $GRIDLOOM_CACHE_DIR$" gridloom cache show
  prints 'removed: 1' gridloom cache clear
  prints "$(basename stored/*.tuning)" ls "$GRIDLOOM_CACHE_DIR"

  local tuning
  tuning=$GRIDLOOM_CACHE_DIR/$(GRIDLOOM_DEVICE=0 stored tuning_name)
  cp stored/*.tuning "$tuning"
  exits 0 gridloom tune loop reduce scan sort stencil --device 0 --elements 1000 --reset
  [[ ! -e $tuning ]] || fail 'gridloom tune --reset kept the file'
  exits 1 gridloom tune --device abacus

  printf '%s\n' '#include <scale.cl>' '#if SCALE == 1 && defined __FAST_RELAXED_MATH__' \
    'kernel void k(global const REAL* x, int n) {}' '#endif' >flags.cl
  GRIDLOOM_CACHE_MB=0 prints 'kernel void k(global const float* x, int n)' \
    gridloom build -I include -DREAL=float -D SCALE flags.cl --fast-math --device 0
  exits 1 gridloom build flags.cl
  exits 1 gridloom build missing.cl
  mkdir no_drivers
  OCL_ICD_VENDORS=$PWD/no_drivers exits 1 env -u OCL_ICD_FILENAMES gridloom doctor
}

check_tuner() {
  fresh_cache
  exits 0 quickly gridloom tune loop --elements 1000
  expect 0 '^loop.group_size = ' cat "$GRIDLOOM_CACHE_DIR/$(quickly stored tuning_name)"
}

# has_flags SAMPLE FLAG...: unless the sample was left out of the build. samples.sh checks what the flags do.
has_flags() {
  [[ -x ${build_dir:?}/bin/$1 ]] || return 0
  exits 0 "$1" --help
  local flag
  for flag in "${@:2}"; do grep -qE -- "^ +(-.,)? *$flag( |$)" output || fail "$1 has lost $flag"; done
}

check_samples() {
  has_flags assembly_line --threads --depth --variant --unit-ms
  has_flags cg --tolerance --max-iterations
  has_flags heat --size --steps --output --devices
  has_flags particles --count --steps
  has_flags staging --count --groups-per-unit
  has_flags stats --type --chunk --report
}

checks=(programs rest_of_programs tuning folder cache variables samples)
[[ ! -x $build_dir/bin/gridloom ]] || checks+=(command tuner)
for check in "${checks[@]}"; do
  echo "$check"
  "check_$check"
done

# shellcheck shell=bash
# Sourced by the other scripts. Everything here reports on standard error, which leaves standard output to ladon.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps
own_libtorch=$deps/own-libtorch.txt
export CCACHE_DIR=${CCACHE_DIR:-$deps/ccache}
export CCACHE_SLOPPINESS=pch_defines,time_macros  # Without these it caches nothing that uses a precompiled header.

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2 && exit 1; }

source "$root/scripts/setup.sh"

binary_folder() { if [[ $1 == default ]]; then echo "$root/build"; else echo "$root/build-$1"; fi; }

# Usage: alone COMMAND... Runs it while no other script sets up or builds in this checkout.
alone() {
  mkdir -p "$deps"
  {
    flock --nonblock 9 || { say "Waiting for another script in this checkout" && flock 9; } || true
    "$@" 9>&-
  } 9>"$deps/lock"
}

# Usage: configure PRESET. Installs and configures what is missing or out of date.
configure() {
  local rules input options
  rules=$(binary_folder "$1")/build.ninja
  set_up "$1"
  for input in "$root/CMakePresets.json" "$deps/build/ladon-packages.txt" "$own_libtorch"; do
    [[ $input -nt $rules ]] || continue
    say "Configuring $(dirname "$rules")"
    options=(-DLADON_LIBTORCH="$(<"$own_libtorch")")
    # A compiler or a libtorch that is not the pinned one may have warnings of its own.
    if [[ -s $own_libtorch || $(setup_kind) == debian ]]; then options+=(-DCMAKE_COMPILE_WARNING_AS_ERROR=OFF); fi
    # Afresh, since the cache may name libraries that are gone.
    "$deps/build/bin/cmake" -S "$root" --preset "$1" --fresh --log-level=NOTICE "${options[@]}" >&2
    touch "$rules"
  done
}

# Usage: build PRESET [TARGET...]. Builds the targets, or everything.
build() { alone configure_and_build "$@"; }

configure_and_build() {
  configure "$1"
  # One job per core: a libtorch source file can take a gigabyte to compile.
  "$deps/build/bin/ninja" -C "$(binary_folder "$1")" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}" >&2
}

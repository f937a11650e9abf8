# shellcheck shell=bash
# Sourced by the other scripts. Everything here reports on standard error, which leaves standard output to ladon.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps
export CCACHE_DIR=${CCACHE_DIR:-$deps/ccache}
export CCACHE_SLOPPINESS=pch_defines,time_macros  # Without these it caches nothing that uses a precompiled header.

say() { printf '==> %s\n' "$*" >&2; }

# Prints the first conda-like program on this machine, or says how to get one and fails.
find_installer() {
  local candidate
  for candidate in micromamba "${MAMBA_EXE:-}" "$HOME/.local/bin/micromamba" mamba conda "${CONDA_EXE:-}"; do
    if [[ -n $candidate ]] && command -v "$candidate"; then return; fi
  done
  cat >&2 <<'TEXT'
error: ladon installs its compiler and libraries with micromamba, mamba or conda, and found none of them.
  micromamba is a single file and needs no root. Install it with

      "${SHELL}" <(curl -L micro.mamba.pm/install.sh)

  and run this command again.
TEXT
  return 1
}

# Installs the packages of scripts/packages/NAME.txt into .deps/NAME, unless exactly these are there.
# The stamp is written last, so an interrupted installation starts afresh.
install_packages() {
  local list=$root/scripts/packages/$1.txt prefix=$deps/$1 installer packages
  local stamp=$prefix/ladon-packages.txt
  [[ -f $stamp && $(<"$stamp") == "$(<"$list")" ]] && return
  installer=$(find_installer)
  mapfile -t packages < <(grep -v '^#' "$list")
  say "Installing the $1 packages into $prefix (once)"
  rm -rf "$prefix"
  mkdir -p "$deps"
  "$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
  cp "$list" "$stamp"
}

binary_folder() { if [[ $1 == default ]]; then echo "$root/build"; else echo "$root/build-$1"; fi; }

# Usage: configure PRESET. Installs and configures what is missing or out of date.
configure() {
  local rules
  rules=$(binary_folder "$1")/build.ninja
  install_packages build
  if [[ $1 == cuda ]]; then CONDA_OVERRIDE_CUDA=13.0 install_packages cuda; fi
  if [[ ! -f $rules || $root/CMakePresets.json -nt $rules || $deps/build/ladon-packages.txt -nt $rules ]]; then
    say "Configuring $(dirname "$rules")"
    # Errors only: libtorch's package warns of a profiler library that nothing here needs.
    "$deps/build/bin/cmake" -S "$root" --preset "$1" --log-level=ERROR >&2
    touch "$rules"
  fi
}

# Usage: build PRESET [TARGET...]. Builds the targets, or everything.
build() {
  configure "$1"
  # One job per core: a libtorch source file can take a gigabyte to compile.
  "$deps/build/bin/ninja" -C "$(binary_folder "$1")" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}" >&2
}

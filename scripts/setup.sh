# shellcheck shell=bash
# Installs compilers and libraries. Sourced by common.sh.
#
# Either way of setting up leaves .deps/build with g++, cmake, ninja and ccache in bin/, and libtorch inside:
#   conda    a prefix with everything, from conda-forge
#   debian   a virtual environment with the torch wheel, and links to the programs of Debian's packages

packages_in() { grep -v '^#' "$root/scripts/packages/$1.txt"; }

# Prints the first conda-like program on this machine, or fails.
find_conda() {
  local candidate
  for candidate in micromamba "${MAMBA_EXE:-}" "${HOME:-}/.local/bin/micromamba" mamba conda "${CONDA_EXE:-}"; do
    if [[ -n $candidate ]] && command -v "$candidate"; then return; fi
  done
  return 1
}

# Usage: die_without_conda WHAT
die_without_conda() {
  die "$1 micromamba, mamba or conda, and none was found
  micromamba is a single file and needs no root. Install it with

      \"\${SHELL}\" <(curl -L micro.mamba.pm/install.sh)

  and run this command again."
}

# Usage: install_packages NAME [PATTERN]. Installs the conda packages of scripts/packages/NAME.txt, but those that match
# PATTERN, into .deps/NAME. The stamp is written last, so an interrupted installation starts afresh.
install_packages() {
  local prefix=$deps/$1 conda packages
  local stamp=$prefix/ladon-packages.txt
  mapfile -t packages < <(packages_in "$1" | grep -v "${2:-^$}")
  [[ -f $stamp && $(grep -v '^#' "$stamp" | xargs) == "${packages[*]}" ]] && return
  conda=$(find_conda) || die_without_conda "the $1 packages are installed with"
  [[ $deps != *[[:space:]]* ]] || die "conda's compiler cannot work in '$root', a path with a space; move the checkout"
  say "Installing the $1 packages into $prefix (once)"
  rm -rf "$prefix"
  mkdir -p "$deps"
  "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
  printf '%s\n' "${packages[@]}" >"$stamp"
}

# Usage: install_wheels NAME. Installs the Python packages of scripts/packages/NAME.txt, without their dependencies, into
# .deps/NAME, for the reference's Python to import.
install_wheels() {
  local prefix=$deps/$1
  [[ -f $prefix/ladon-packages.txt && $(<"$prefix/ladon-packages.txt") == "$(packages_in "$1")" ]] && return
  say "Installing the $1 packages into $prefix (once)"
  rm -rf "$prefix"
  "$deps/reference/bin/python" -m pip install --quiet --no-cache-dir --no-compile --no-deps --only-binary :all: \
    --root-user-action ignore --target "$prefix" --requirement "$root/scripts/packages/$1.txt" >&2
  packages_in "$1" >"$prefix/ladon-packages.txt"
}

# Usage: install_debian_packages NAME. Installs those of scripts/packages/NAME.txt that are missing.
install_debian_packages() {
  local wanted missing sudo=() answer=
  mapfile -t wanted < <(packages_in "$1")
  mapfile -t missing < <(packages_in "$1" | grep -vxFf <(
    dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null |
      sed -n 's/^installed //p'))
  ((${#missing[@]} > 0)) || return 0
  local by_hand="apt-get update && apt-get install --no-install-recommends ${missing[*]}"

  if ((EUID != 0)); then
    say "These Debian packages are missing: ${missing[*]}"
    if command -v sudo >/dev/null; then
      printf 'Install them with sudo apt-get? [y/N] ' >&2
      read -r answer || echo >&2
    fi
    [[ $answer == [yY]* ]] || die "nothing was installed. Run this as root, and then this command again:

      $by_hand

  Without root, install micromamba instead."
    sudo=(sudo)
  fi
  say "Installing ${missing[*]} (once)"
  "${sudo[@]}" apt-get update --quiet=2 >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --quiet=2 --no-install-recommends "${missing[@]}" >/dev/null
}

# Usage: set_up_debian WITH_WHEELS
set_up_debian() {
  local prefix=$deps/build program
  install_debian_packages debian-build
  if [[ ! -f $prefix/ladon-packages.txt || ! -f $prefix/pyvenv.cfg ]]; then
    rm -rf "$prefix"
    /usr/bin/python3 -m venv "$prefix"
    for program in ccache cmake cpack ctest g++ ninja; do ln -s "/usr/bin/$program" "$prefix/bin"; done
    : >"$prefix/ladon-packages.txt"
  fi
  if [[ $1 == true && $(<"$prefix/ladon-packages.txt") != "$(packages_in wheels)" ]]; then
    say "Installing the torch wheel into $prefix (once)"
    "$prefix/bin/python" -m pip install --no-cache-dir --no-compile \
      --requirement "$root/scripts/packages/wheels.txt" >&2
    packages_in wheels >"$prefix/ladon-packages.txt"
  fi
}

# Prints LADON_SETUP, or else the way that was used before, or else the first that this machine allows.
setup_kind() {
  if [[ -n ${LADON_SETUP:-} ]]; then
    [[ $LADON_SETUP == @(conda|debian) ]] || die "LADON_SETUP: expected conda or debian, found '$LADON_SETUP'"
    echo "$LADON_SETUP"
  elif [[ -f $deps/build/pyvenv.cfg ]]; then
    echo debian
  elif [[ -d $deps/build/conda-meta ]] || find_conda >/dev/null; then
    echo conda
  elif command -v apt-get >/dev/null; then
    echo debian
  else
    die_without_conda "ladon's compiler and libraries are installed with apt-get,"
  fi
}

# Keeps LADON_LIBTORCH for later commands. An empty one goes back to the libtorch that the scripts install.
remember_own_libtorch() {
  local folder=
  if [[ -n ${LADON_LIBTORCH:-} ]]; then
    folder=$(realpath --canonicalize-missing "${LADON_LIBTORCH%/share/cmake*}")
    local -a in_python=("$folder"/lib/python3*/site-packages/torch/lib/libtorch_cpu.so)
    [[ -e $folder/lib/libtorch_cpu.so || -e ${in_python[0]} ]] ||
      die "LADON_LIBTORCH: '$LADON_LIBTORCH' has neither lib/libtorch_cpu.so nor a Python environment with torch"
  fi
  if [[ ! -f $own_libtorch ]] || [[ -v LADON_LIBTORCH && $folder != "$(<"$own_libtorch")" ]]; then
    printf '%s' "$folder" >"$own_libtorch"
  fi
}

# Prefixes and build folders hold their own paths, so those of a checkout that was moved or copied must be made again.
forget_other_place() {
  local place=$deps/place.txt
  if [[ -f $place && ! $(<"$place") -ef $root ]]; then
    say "The checkout was set up in $(<"$place"), so it is set up again"
    rm -f "$deps"/*/ladon-packages.txt
  fi
  printf '%s' "$root" >"$place"
}

# Usage: set_up PRESET. Installs what the preset needs, unless it is there.
set_up() {
  local kind left_out='' with_wheels=true
  kind=$(setup_kind)
  forget_other_place
  remember_own_libtorch
  if [[ -s $own_libtorch ]]; then left_out='^libtorch'; fi
  if [[ -s $own_libtorch || $1 != @(default|debug) ]]; then with_wheels=false; fi

  if [[ $kind == conda ]]; then install_packages build "$left_out"; else set_up_debian $with_wheels; fi
  if [[ $1 == cuda ]]; then CONDA_OVERRIDE_CUDA=13.0 install_packages cuda "$left_out"; fi
}

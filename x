#!/usr/bin/env bash
# Installs what polyhex needs, then builds, tests or shows it.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
  cat <<'END'
usage: ./x demo          compile a Sobel filter in C for the host and for Hexagon, and compare them
       ./x build         build the tools into target/release
       ./x package       build a Debian package into target/package
       ./x wheel         build a Python wheel into target/wheel
       ./x test          run all tests
       ./x lit [PATH..]  run the lit tests, or those under PATH
       ./x pytest [ARG..] run the tests of the Python package
       ./x docs          write the generated pages of docs/ again
       ./x lint          run rustfmt, clippy, ruff and mypy
END
}

packages=(
  libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools libpolly-22-dev clang-22 libclang-22-dev
  lld-22 libomp-22-dev qemu-user libzstd-dev zlib1g-dev cmake make gcc g++ python3 python3-venv
  ca-certificates dpkg-dev file
)
# For `--target aarch64` under qemu-aarch64.
[[ $(uname -m) == aarch64 ]] || packages+=(libc6-dev-arm64-cross libgcc-12-dev-arm64-cross)
# Debian 12's plain rustc is too old.
rust_packages=(cargo-web rustc-web rustfmt-web rust-web-clippy)
oldest_rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
target=${CARGO_TARGET_DIR:-target}

has_rust() {
  command -v cargo >/dev/null &&
    printf '%s\n' "$oldest_rust" "$(rustc --version | cut -d' ' -f2)" | sort --check=quiet --version-sort
}

give_up() {
  cat >&2 <<END
./x: $1
polyhex needs Rust $oldest_rust or later; LLVM and MLIR 22 with libMLIR.so, Polly's isl, clang, lld and
libomp; QEMU; a C library for AArch64; CMake and Python 3. On Debian they are these packages:
  ${packages[*]} ${rust_packages[*]}
If LLVM is not in /usr/lib/llvm-22, set MLIR_SYS_220_PREFIX to its folder.
END
  exit 1
}

install_missing() {
  local missing=() package sudo=()
  if [[ -z ${MLIR_SYS_220_PREFIX:-} ]] && command -v apt-get >/dev/null; then
    for package in "${packages[@]}"; do
      [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    has_rust || command -v rustup >/dev/null || missing+=("${rust_packages[@]}")
  fi
  if ((${#missing[@]})); then
    echo "./x: installing Debian packages: ${missing[*]}" >&2
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq >&2 &&
      "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2 ||
      give_up "the packages could not be installed"
  fi
  export MLIR_SYS_220_PREFIX=${MLIR_SYS_220_PREFIX:-/usr/lib/llvm-22}
  export TABLEGEN_220_PREFIX=$MLIR_SYS_220_PREFIX LLVM_SYS_221_PREFIX=$MLIR_SYS_220_PREFIX
  [[ -e $MLIR_SYS_220_PREFIX/lib/libMLIR.so ]] || give_up "there is no MLIR in $MLIR_SYS_220_PREFIX"
  has_rust || give_up "Rust is missing or too old"
}

lit() {
  cargo build --quiet
  POLYHEX_BIN=$target/debug "$MLIR_SYS_220_PREFIX/bin/lit" --succinct --verbose --no-progress-bar "${@:-test}"
}

# For the tests of the Python package, and of the manual's way from ONNX.
install_importers() {
  local python=$target/importers
  [[ -x $python/bin/pytest ]] || {
    python3 -m venv "$python"
    "$python/bin/pip" install --quiet --no-compile --constraint bench/models/requirements.txt \
      iree-base-compiler onnx onnxslim 'pytest==9.*'
  }
}

wheel() {
  rm -rf "$target/wheel"
  python3 -m venv "$target/pip"
  "$target/pip/bin/pip" wheel --verbose --no-deps --wheel-dir "$target/wheel" .
}

lint() {
  local python=$target/python
  [[ -x $python/bin/mypy ]] || { python3 -m venv "$python" && "$python/bin/pip" install --quiet 'ruff==0.17.*' 'mypy==2.5.*' numpy; }
  cargo fmt --all --check
  cargo clippy --quiet --workspace --all-targets -- -D warnings
  "$python/bin/ruff" check .
  "$python/bin/ruff" format --check .
  # Each folder of scripts is a program of its own.
  for program in bench/*/ test/random/ passes/cpu/; do
    "$python/bin/mypy" --cache-dir "$target/mypy/$program" "$program"
  done
  # Its benchmark has just read the package, and NumPy's types.
  "$python/bin/mypy" --cache-dir "$target/mypy/bench/python" python/polyhex python/backend.py
}

docs() {
  UPDATE_DOCS=1 cargo test --quiet --tests the_reference_page_is_current >/dev/null
  for dialect in ctl poly; do
    "$MLIR_SYS_220_PREFIX/bin/mlir-tblgen" -gen-dialect-doc -I "$MLIR_SYS_220_PREFIX/include" \
      -I support/ir/include "dialects/$dialect/$dialect.td" -o "docs/$dialect-ops.md"
  done
}

# Without the extension module, whose macros would change the features of shared crates: so `./x wheel` reuses this.
build() {
  cargo build --release --workspace --exclude polyhex-python
}

demo() {
  build
  PATH=$(realpath "$target/release"):$PATH examples/demo.sh
}

package() {
  build
  cmake -S cmake -B "$target/package" --log-level=WARNING \
    -DPOLYHEX_BUILT="$(realpath "$target/release")" -DPOLYHEX_LLVM="$MLIR_SYS_220_PREFIX"
  cmake --build "$target/package" --target package
}

case ${1:-} in
  demo) install_missing; demo ;;
  build) install_missing; build ;;
  package) install_missing; package ;;
  wheel) packages+=(liblld-22-dev); install_missing; wheel ;;
  test) install_missing; install_importers; cargo test --quiet; lit ;;
  pytest) install_missing; install_importers; cargo build --quiet; python/tests/run.sh "$target/debug" "${@:2}" ;;
  lit) install_missing; lit "${@:2}" ;;
  docs) install_missing; docs ;;
  lint) install_missing; lint ;;
  help | -h | --help) usage ;;
  *) usage >&2 && exit 2 ;;
esac

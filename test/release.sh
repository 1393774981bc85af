#!/usr/bin/env bash
# Installs the last commit in each way that a user can, removes the sources, and uses the result.
# It makes release builds, so `./x test` does not run it.
set -euo pipefail

usage() {
  cat >&2 <<'END'
usage: test/release.sh [pip] [wheel] [deb] [cargo] [crate]     (all if none is named)
  wheel   ./x wheel; it is used with the system's LLVM and compilers hidden, which takes `unshare`.
          MINILM=model.onnx adds the manual's example of that model
  pip     pip install from a git URL; it needs the packages that ./x wheel installs
  deb     ./x package; the package is unpacked into a temporary folder, or really installed
          with apt-get if INSTALL=1
  cargo   cargo install --git
  crate   examples/embed/rust, with polyhex as a git dependency
END
  exit 2
}

root=$(realpath "$(dirname "$0")/..")
llvm=${MLIR_SYS_220_PREFIX:-/usr/lib/llvm-22}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for way; do [[ $way =~ ^(pip|wheel|deb|cargo|crate)$ ]] || usage; done
# In this order each build reuses the most of those before it.
ways=()
for way in pip wheel deb cargo crate; do [[ $# != 0 && " $* " != *" $way "* ]] || ways+=("$way"); done
[[ -z ${MINILM:-} ]] || MINILM=$(realpath --canonicalize-existing "$MINILM")

# What docs/embedding.md tells a user to set, and no more.
unset MLIR_SYS_220_PREFIX TABLEGEN_220_PREFIX LLVM_SYS_221_PREFIX MLIR_SYS_LINK_SHARED
# Cargo compiles its own clone anew. The other ways have tried the optimized code, so this one does without.
as_documented() { PATH=$llvm/bin:$PATH MLIR_SYS_LINK_SHARED=1 CARGO_PROFILE_RELEASE_OPT_LEVEL=0 "$@"; }

# Cargo keeps its clones in its home, where they must go with the other sources.
use_own_cargo_home() {
  local home=${CARGO_HOME:-$HOME/.cargo} shared
  mkdir cargo-home
  for shared in registry config config.toml .package-cache .package-cache-mutate; do
    [[ ! -e $home/$shared ]] || ln -s "$home/$shared" cargo-home
  done
  export CARGO_HOME=$work/cargo-home
}

build_pip() {
  python3 -m venv pip
  mkdir pip-builds
  TMPDIR=$work/pip-builds MLIR_SYS_220_PREFIX=$llvm TABLEGEN_220_PREFIX=$llvm LLVM_SYS_221_PREFIX=$llvm \
    pip/bin/pip install --no-clean "git+file://$work/checkout"
  # In any other clone, all would be compiled again.
  sources=$(echo "$work"/pip-builds/pip-req-build-*)
}

build_wheel() {
  MLIR_SYS_220_PREFIX=$llvm "$sources/x" wheel
  local wheels=("$CARGO_TARGET_DIR"/wheel/polyhex-*-abi3-manylinux*.whl)
  echo "release.sh: the wheel has $(stat --format=%s "${wheels[0]}") bytes"
  (($(stat --format=%s "${wheels[0]}") <= 80000000))
  python3 -m venv wheel
  wheel/bin/pip install --quiet "${wheels[0]}${MINILM:+[onnx]}"
}

build_deb() {
  MLIR_SYS_220_PREFIX=$llvm "$sources/x" package
  cp "$CARGO_TARGET_DIR"/package/polyhex_*.deb polyhex.deb
  dpkg-deb --info polyhex.deb
  if [[ ${INSTALL:-} == 1 ]]; then
    apt-get install --yes --reinstall ./polyhex.deb
    deb_prefix=/usr
  else
    apt-get install --simulate ./polyhex.deb
    dpkg-deb --extract polyhex.deb deb
    deb_prefix=$work/deb/usr
  fi
}

build_cargo() {
  as_documented cargo install --locked --git "file://$work/checkout" polyhex-tools --root cargo
}

build_crate() {
  sed -i "s|path = \"[^\"]*\"|git = \"file://$work/checkout\"|" examples/embed/rust/Cargo.toml
  # With polyhex's own versions and profile, most of what is built already is used again.
  cp checkout/Cargo.lock examples/embed/rust
  sed -n '/^\[profile/,$p' checkout/Cargo.toml >>examples/embed/rust/Cargo.toml
  # Unlike `cargo install`, this starts from that lock file.
  as_documented cargo build --release --manifest-path examples/embed/rust/Cargo.toml
  install -D "$CARGO_TARGET_DIR/release/my-opt" crate/bin/my-opt
}

run_main_job() {
  for target in host hexagon-v66; do
    "$1/bin/polyhex" run ../examples/solver.mlir --target "$target" | diff <(printf '241\n71.5726\n') -
    "$1/bin/polyhex" check ../examples/embed/kernel/blend.mlir --target "$target"
  done
}

# blocks LANGUAGE PAGE: the code blocks of a page.
blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$2"; }

use_wheel() {
  local notices=(../wheel/lib/*/site-packages/polyhex-*.dist-info/licenses/THIRD-PARTY-NOTICES.txt)
  grep --quiet '^======== isl ' "${notices[0]}"
  if grep --before-context=2 '^No notice was found' "${notices[0]}"; then return 1; fi
  mkdir bin && ln -s "$(command -v qemu-hexagon)" bin
  ln -s ../examples .
  # C needs the system's clang, so where that is hidden the examples take their twins in MLIR.
  blocks sh ../README.md >with-c.sh
  PATH=$PWD/../wheel/bin:$PATH bash -e with-c.sh
  POLYHEX_CACHE=cache ../wheel/bin/python -c 'import polyhex; polyhex.compile("examples/sobel.c").sobel'
  sed '/^polyhex cc /d; s/\.c /.mlir /' with-c.sh >readme.sh
  blocks python <(sed '/^## ONNX/,$d' ../python.md) >manual.py
  if [[ ${MINILM:-} ]]; then
    ln -s "$MINILM" model.onnx
    blocks python <(sed -n '/^## ONNX/,$p' ../python.md) >>manual.py
    echo 'assert states.shape == (1, 4, 384) and np.isfinite(states).all()' >>manual.py
  fi
  unshare --mount --map-root-user bash -euo pipefail -s "$llvm" <<'END'
for folder in "$1" /usr/lib/gcc; do mount -t tmpfs none "$folder"; done
for file in /usr/lib/*/lib{LLVM,MLIR,omp,clang}* /usr/lib/*/{S,}crt1.o; do
  [[ ! -f $file ]] || mount --bind /dev/null "$file"
done
export PATH=$PWD/../wheel/bin:$PWD/bin POLYHEX_CACHE=$PWD/cache
source readme.sh
python manual.py
[[ $(polyhex compile examples/sobel.c -o sobel.o 2>&1) == *"install Debian's clang-22"* ]]
[[ $(polyhex run examples/solver.mlir --threads 2) == $'241\n71.5726' ]]
[[ $(polyhex-opt examples/solver.mlir --ctl-to-scf) == *scf.while* ]]
polyhex check examples/quantized_layer.mlir --threads 2
for target in x86-64-v3 aarch64 hexagon-v73; do polyhex compile examples/sobel.mlir --target $target -o $target.o; done
END
}

use_pip() {
  run_main_job ../pip
  POLYHEX_CACHE=cache ../pip/bin/python -c 'import polyhex; polyhex.compile("../examples/solver.mlir").main()' | grep -x 241
}

use_deb() {
  run_main_job "$deb_prefix"
  cmake -S ../examples/embed/kernel -B kernel -DCMAKE_PREFIX_PATH="$deb_prefix"
  cmake --build kernel
  [[ $(kernel/main) == "100 228 216" ]]
  "$llvm/bin/mlir-opt" --load-dialect-plugin="$deb_prefix/lib/libpolyhex.so" ../examples/solver.mlir -o /dev/null
}

use_cargo() { run_main_job ../cargo; }

use_crate() { ../crate/bin/my-opt ../examples/solver.mlir --multiply-to-shift --ctl-to-scf -o /dev/null; }

cd "$work"
export CARGO_TARGET_DIR=$work/target
git clone --quiet "$root" checkout
cp -r checkout/{examples,README.md,docs/python.md} .
sources=$work/checkout
use_own_cargo_home
for way in "${ways[@]}"; do
  "build_$way"
  echo "release.sh: $way is built after $SECONDS s"
done
rm -rf checkout pip-builds cargo-home target
for way in "${ways[@]}"; do
  mkdir "empty-$way"
  (cd "empty-$way"; "use_$way")
  echo "release.sh: $way works"
done

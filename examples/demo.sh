#!/bin/sh
# What `./x demo` runs, with polyhex on PATH.
set -eu
cd "$(dirname "$0")"
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

echo "A Sobel filter in plain C (examples/sobel.c), compiled for two targets:"
show polyhex compile sobel.c --target host -o "$out/host.o"
show polyhex compile sobel.c --target hexagon-v66 -o "$out/hexagon.o"

printf '\nBoth run, and must give the bytes of clang -O0:\n'
show polyhex check sobel.c --target host
show polyhex check sobel.c --target hexagon-v66

printf '\nOn 1024 by 64 pixels. "LLVM alone" is clang -O3, which on Hexagon makes scalar code:\n'
show polyhex bench sobel.c --target hexagon-v66 --arg 2=1024 --arg 3=64 --arg 4=1152
show polyhex bench sobel.c --target host --arg 2=1024 --arg 3=64 --arg 4=1152

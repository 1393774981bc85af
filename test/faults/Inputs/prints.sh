#!/usr/bin/env bash
# usage: prints.sh FILE TARGET...
# FILE prints exactly its `// PRINTS:` lines on each target: by default, at -O0 and interpreted.
set -euo pipefail
file=$1
for target in "${@:2}"; do
  for mode in '' -O0 --interpret; do
    echo "polyhex run $file --target $target $mode"
    polyhex run "$file" --target "$target" $mode | diff <(sed -n 's|^// PRINTS: ||p' "$file") -
  done
done

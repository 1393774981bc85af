#!/usr/bin/env bash
# run.sh BUILT [ARG..]: runs pytest on a package of links to the sources, and to the build in that folder.
set -euo pipefail
built=$(realpath "$1")
cd "$(dirname "$0")/../.."
package=$built/python/polyhex
rm -rf "$package" && mkdir -p "$package/_tools"
ln -s "$PWD"/python/polyhex/*.py "$package"
ln -s "$built/libpolyhex_native.so" "$package/_native.abi3.so"
ln -s "$built/polyhex" "$package/_tools"
# The importers are installed without bytecode, and the tests start them several times.
export PYTHONPATH=$built/python PYTHONPYCACHEPREFIX=$built/bytecode PYTHONDONTWRITEBYTECODE=
exec "$built/../importers/bin/python" -m pytest --quiet "${@:2}"

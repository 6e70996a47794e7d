#!/usr/bin/env bash
# A test that lacks its engine is skipped by name, fails in CI, and runs once the engine is there.
set -euo pipefail
root=$1 cmake=$2 ctest=$3 generator=$4
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
export TIDYSCOPE_ENGINES=$PWD/engines TIDYSCOPE_NO_SKIPS=0

cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(sample NONE)
enable_testing()
include("$root/tests/needs.cmake")
tidyscope_needs(sample found ENGINES motor PROGRAMS sh)
if(found)
  add_test(NAME sample COMMAND true)
endif()
END

expect() {
    local output
    "$cmake" -S . -B build -G "$generator" >/dev/null 2>&1
    output=$("$ctest" --test-dir build --verbose 2>&1) || true
    [[ $output == *"$1"* ]] || { printf 'no "%s" in:\n%s\n' "$1" "$output"; exit 1; }
}

expect 'sample (Skipped)'
expect 'sample needs the engine motor (./dev engines motor)'
TIDYSCOPE_NO_SKIPS=1 expect 'sample (Failed)'
mkdir -p engines/motor
touch engines/motor/.installed
TIDYSCOPE_NO_SKIPS=1 expect ' Passed '

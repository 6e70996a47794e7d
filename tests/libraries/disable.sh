#!/usr/bin/env bash
# With TIDY_DISABLE, annotated.c needs no library and evaluates no argument, as C (compiled by $3)
# and as C++ (by $4). $1 is the include folder, and $2 that of the libraries.
set -euo pipefail
include=$1 libraries=$2 cc=$3 cxx=$4
source=$(dirname "$0")/annotated.c
app=$(mktemp)
trap 'rm -f "$app"' EXIT
flags=(-I "$include" -Wall -Wextra -Wpedantic -Wconversion -Werror -o "$app")
library=(-L "$libraries" "-Wl,-rpath,$libraries" -ltidyscope-release)

expect() {
    local status=0
    "$app" || status=$?
    ((status == $1)) || { echo "$2: status $status, not $1"; exit 1; }
}

for level in -O0 -O2; do
    for compiler in "$cc -std=c11" "$cxx -std=c++17 -x c++"; do
        $compiler "${flags[@]}" $level -DTIDY_DISABLE "$source"
        expect 0 "$compiler $level"
        if nm "$app" | grep -E ' tidy_' | grep -vE ' tidy_(scope_|keep)'; then
            echo "$compiler $level left those behind"
            exit 1
        fi
    done
done
"$cc" "${flags[@]}" "$source" "${library[@]}"
expect 1 "enabled"
"$cc" "${flags[@]}" -DTIDY_DISABLE -DOWNS "$source" "${library[@]}"
expect 0 "scopes still free what a program owns"
echo '#include <tidyscope/tidyscope.hpp>
int main() { tidy::Scope scope("s"); tidy::Label label("l"); tidy::Kernel kernel("k"); }' |
    "$cxx" "${flags[@]}" -std=c++17 -fno-exceptions -DTIDY_DISABLE -x c++ -
expect 0 "the C++ header"

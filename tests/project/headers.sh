#!/usr/bin/env bash
# Each public header under $1 compiles alone and twice over, as C11 (with $2) and as C++ (with $3),
# and pulls in none of the library's dependencies.
set -euo pipefail
include=$1 cc=$2 cxx=$3
flags=(-I "$include" -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror)

source_of() { printf '#include <%s>\n#include <%s>\nextern int not_empty;\n' "$1" "$1"; }

for path in "$include"/tidyscope/*; do
    header=tidyscope/${path##*/}
    echo "$header"
    source_of "$header" | "$cxx" "${flags[@]}" -std=c++17 -x c++ -fsyntax-only -
    [[ $header == *.h ]] || continue
    source_of "$header" | "$cc" "${flags[@]}" -std=c11 -Wstrict-prototypes -x c -fsyntax-only -
    used=$(source_of "$header" | "$cc" "${flags[@]}" -std=c11 -x c -M -)
    if grep -E '/(jansson|libunwind|libdwfl|cuda|cuda_runtime)\.h' <<<"$used" | grep -vF "$include/"; then
        echo "$header pulls in a dependency's header"
        exit 1
    fi
done

#!/usr/bin/env bash
# The check of includes must object to each wrong direction, and to nothing else.
set -euo pipefail
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT

expect() {
    local wanted=$1 file=$2 header=$3 got=allowed
    rm -rf "${tree:?}"/*
    mkdir -p "$tree"/{include,lib,probes} "$tree/$(dirname "$file")"
    echo "#include $header" >"$tree/$file"
    bash "$(dirname "$0")/layers.sh" "$tree" >/dev/null || got=refused
    [[ $got == "$wanted" ]] || { echo "$header in $file was $got"; exit 1; }
}

expect allowed lib/engine/a.c '"ledger/a.h"'
expect allowed lib/monitor/a.c '"engine/a.h"'
expect allowed lib/cli/a.c '"report/a.h"'
expect allowed probes/a/a.c '<tidyscope/note.h>'
expect refused lib/base/a.h '"stack/a.h"'
expect refused lib/engine/a.c '<monitor/a.h>'
expect refused lib/report/a.c '"ledger/a.h"'
expect refused lib/cli/a.c '"engine/a.h"'
expect refused lib/base/a.c '"../engine/a.h"'
expect refused lib/unlisted/a.c '"base/a.h"'
expect refused probes/a/a.c '"base/mem.h"'
expect refused include/tidyscope/a.h '"base/mem.h"'

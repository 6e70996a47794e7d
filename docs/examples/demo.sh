#!/usr/bin/env bash
# What ./dev demo shows: demo.sh BUILD_FOLDER. It fails unless the leak is found and the twin is clean.
set -euo pipefail
build=$(realpath "${1:?usage: demo.sh BUILD_FOLDER}")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
examples=$(realpath --relative-base=. "$build/examples")
recordings=$(mktemp -d)
trap 'rm -rf "$recordings"' EXIT

bold='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} ]]; then bold=$'\e[1m' plain=$'\e[0m'; fi
heading() { printf '\n%s%s%s\n\n' "$bold" "$1" "$plain"; }

# Runs a program over the album, and checks the exit status of `tidyscope run`.
watch() {
    local program=$1 wanted=$2 status=0
    printf '$ tidyscope run --options warn=0 -- %s %s\n' "$examples/$program" "$examples/album/*.jpg"
    "$build/bin/tidyscope" run -o "$recordings/$program" --options warn=0 -- \
        "$examples/$program" "$examples"/album/*.jpg 2>&1 || status=$?
    printf '(exit status %d)\n' "$status"
    ((status == wanted))
}

heading "1. photos.c decodes 40 JPEG files onto a simulated 512 MiB card. It seems to work."
watch photos 23

heading "2. One more line fixes it: a scope around the loop's body."
sed -n '/for (int i/,/op_decode_jpeg/p' docs/examples/photos.c | sed '/^#/d; s/^/ /; /TIDY_SCOPE/s/^ /+/'
echo
watch photos_fixed 0

heading "Five real incidents, told the same way: docs/examples/README.md"

#!/usr/bin/env bash
# Checks tidyscope on this machine's GPU, offline: run [--driver-only] [FOLDER]
#
# Logs, a summary and callback traces go to FOLDER, by default results/ here. --driver-only leaves
# out all that needs the CUDA runtime. PYTHON names the interpreter that has PyTorch, and
# BUDGET_SECONDS bounds the whole run. The status is 1 if a check failed or had no time left.
set -uo pipefail
shopt -s nullglob
bundle=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
driver_only=
[[ ${1-} == --driver-only ]] && driver_only=1 && shift
mkdir -p "${1:-results}"/{logs,traces,lib} && results=$(cd "${1:-results}" && pwd) || exit 2
budget=${BUDGET_SECONDS:-285}
python=${PYTHON:-python3}
programs=$bundle/programs
tidyscope=$bundle/bin/tidyscope
passed=0 failed=0 skipped=0

say() { printf '%s\n' "$*" | tee -a "$results/summary.txt"; }
note() { say "      $*"; }

skip() {
    say "SKIP  $1: $2"
    skipped=$((skipped + 1))
}

# The bundle's copies of system libraries serve only where this machine has none.
prepare() {
    local library known toolkit
    known=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null)
    rm -f "$results"/lib/* "$results/summary.txt"
    for library in "$bundle"/spare/*; do
        [[ $known == *"/${library##*/}"* ]] || ln -s "$library" "$results/lib/"
    done
    export LD_LIBRARY_PATH=$bundle/lib:$results/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    toolkit=${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}}
    PATH=$PATH:$toolkit/bin
    # PyTorch brings its own CUDA libraries, so it gets the path without the Toolkit's.
    torch=(env "LD_LIBRARY_PATH=$LD_LIBRARY_PATH")
    LD_LIBRARY_PATH+=:$toolkit/lib64
    unset TIDYSCOPE_OPTIONS CUDA_INJECTION64_PATH NVTX_INJECTION64_PATH
    export TMPDIR=$results/logs
}

# check NAME STATUSES PATTERN COMMAND...: it must end with one of the statuses, and print the pattern.
check() {
    local name=$1 statuses=$2 pattern=$3 left=$((budget - SECONDS)) status=124 line
    shift 3
    log=$results/logs/${name//[^A-Za-z0-9_.-]/_}.log
    echo "no time was left" >"$log"
    if ((left > 0)); then
        timeout -k 2 $((left < 60 ? left : 60)) "$@" >"$log" 2>&1 </dev/null
        status=$?
    fi
    if ((status == 77)); then
        skip "$name" "$(sed -n 's/^skipped: //p' "$log" | grep . || echo "this machine lacks what it needs")"
    elif [[ " $statuses " == *" $status "* ]] && { [[ -z $pattern ]] || grep -qE "$pattern" "$log"; }; then
        say "PASS  $name"
        passed=$((passed + 1))
        while read -r line; do note "${line#RESULT }"; done < <(grep '^RESULT ' "$log")
    else
        say "FAIL  $name: status $status, wanted $statuses${pattern:+ and /$pattern/}; see $log"
        failed=$((failed + 1))
    fi
}

# watched NAME STATUSES PATTERN COMMAND...: under `tidyscope run`, where warnings fail too.
watched() { check "$1" "$2" "$3" "$tidyscope" run --fail-on warning -- "${@:4}"; }

# traced NAME STATUSES PATTERN COMMAND...: likewise, and sets `trace` to its trace.
traced() {
    trace=$results/traces/${1//[^A-Za-z0-9_.-]/_}.trace
    : >"$trace"
    watched "$1" "$2" "$3" env "TIDYSCOPE_CUPTI=$programs/tracer.so" "TRACER_OUTPUT=$trace" "${@:4}"
    [[ -s $trace ]] || rm "$trace"
}

from_trace() { [[ -f $trace ]] && awk "$1" "$trace" | sort -u | while read -r line; do note "$line"; done; }

driver_api() {
    local name status
    for name in $("$programs/owner"); do
        [[ $name == fails* ]] && status=23 || status=0
        [[ $name == fails_without_recording ]] && continue # only the double can tell
        check "own $name" $status '' "$tidyscope" run --allow-empty -- "$programs/owner" "$name"
    done
    for name in $("$programs/watched"); do
        [[ $name == partial* ]] && status=3 || status=0
        case $name in
        # What these count does not come from callbacks alone, so no replay could match.
        own_* | beneath_* | forked_* | address_* | partial_lost_* | partial_superseded_*)
            watched "probe $name" $status '' "$programs/watched" "$name"
            ;;
        *) traced "probe $name" $status '' "$programs/watched" "$name" ;;
        esac
    done
    watched "unmodified leak" 23 'unmodified.c:[0-9]+ in decode_frame' "$programs/unmodified" frames
    watched "unmodified fixed" 0 '' "$programs/unmodified" frames fixed
    watched "10 sticky error" 23 'unusable after an illegal address' "$programs/unmodified" fault
}

# shellcheck disable=SC2016 # the dollars are awk's
runtime_api() {
    local build checks=$programs/checks_static
    for build in static shared per_thread; do
        traced "1 runtime calls, $build" 0 '' "$programs/checks_$build" runtime_calls
        from_trace '$1 == "#" { caller = $2 }
            $1 == ">" && $3 ~ /Alloc|Free|Create|Destroy/ { print caller " raises " $3 " (" $2 ")" }'
    done
    watched "2 first allocation" 0 '' "$checks" first_allocation
    watched "3 stacks, static" 0 '' "$checks" stacks
    watched "3 stacks, shared" 0 '' "$programs/checks_shared" stacks
    traced "4 kernel names" 0 '' "$checks" kernel_names
    from_trace '$3 ~ /Launch/ { print ($1 == ">" ? "entry of " : "exit of ") $3 ": " $6 }'
    traced "6 nested calls" 0 '' "$checks" pool_growth
    from_trace '$1 == ">" && depth++ { print $3 " is nested in " outer } $1 == ">" && depth == 1 { outer = $3 }
        $1 == "<" && depth { depth-- }'
    traced "7 reset" 0 '' "$checks" reset
    traced "8 static destructor" 0 "destructor gave" "$checks" static_destructor
    note "$(grep -h 'destructor gave' "$log"); $(grep -c unreleased "$log") unreleased"
    from_trace '$1 == "!" && $2 == 2 { print "the context is destroyed at exit" }'
    traced "9 graph" 3 'coverage is incomplete' "$checks" graph
    watched "10 fork" 0 '' "$checks" forked_child
    watched "11 totals" 0 '' "$checks" totals
}

# compared NAME COMMAND...: with the CUDA probe alone, the ledger must see what MEMORY2 does.
compared() {
    check "$1" 0 'tracer: allocated' env TRACER_COMPARE=1 "TIDYSCOPE_CUPTI=$programs/tracer.so" \
        "CUDA_INJECTION64_PATH=$bundle/lib/tidyscope/libtidyscope-probe-cuda.so" "${@:2}"
    # shellcheck disable=SC2016 # the dollars are awk's
    check "$1, compared" 0 RESULT awk '/^tracer: allocated/ { print "RESULT " $0; near = $7 > 0 && $3 >= 0.95 * $7 }
        END { exit !near }' "$log"
}

examples() {
    watched "decoded images" 23 'decoded_images.cu:[0-9]+ in decode' "$programs/decoded_images"
    watched "decoded images, fixed" 0 '' "$programs/decoded_images_fixed"
    watched "KNN" 23 'knn_growth.cu:[0-9]+ in embed' "$programs/knn_growth"
    watched "KNN, fixed" 0 '30 of 30' "$programs/knn_growth_fixed"
    watched "cuBLAS" 23 'blas.cu:[0-9]+ in multiply' "$programs/blas"
    watched "4 cuBLAS, fixed" 0 launched "$programs/blas" fixed
    compared "5 cuBLAS" "$programs/blas" fixed
}

# timed NAME COMMAND...: each operation, and then a whole example.
timed() {
    check "11 timing, $1" 0 RESULT "${@:2}" "$programs/checks_static" timing
    local began=${EPOCHREALTIME/[.,]/}
    check "11 decoded images, $1" 0 '' "${@:2}" "$programs/decoded_images_fixed" 10
    note "$(((${EPOCHREALTIME/[.,]/} - began) / 1000)) ms"
}

timings() {
    timed alone env
    timed tidyscope "$tidyscope" run --
    if ! command -v compute-sanitizer >/dev/null; then
        skip compute-sanitizer "it is not in PATH or the Toolkit"
        return
    fi
    timed compute-sanitizer compute-sanitizer --leak-check full
    watched "10 beside compute-sanitizer" 3 'not observed|no tensor' \
        compute-sanitizer "$programs/decoded_images_fixed" 2
}

pytorch() {
    local cases=$programs/torch_cases.py line
    if ! "${torch[@]}" timeout 40 "$python" "$cases" available &>/dev/null; then
        skip PyTorch "$python has no torch with CUDA"
        return
    fi
    line=$(grep -n '# LEAK' "$cases" | cut -d: -f1)
    watched "PyTorch" 23 "torch_cases.py:$line" "${torch[@]}" "$python" "$cases" leaking
    check "PyTorch, op and shape" 0 '' grep -E 'float32.8,16,126,126.* from aten::conv2d' "$log"
    watched "PyTorch, totals" 0 RESULT "${torch[@]}" "$python" "$cases" totals
    watched "PyTorch, exhausted" 23 'the cause is a leak at .*torch_cases.py' "${torch[@]}" "$python" "$cases" exhausted
    watched "PyTorch, fixed" 0 '' "${torch[@]}" "$python" "$cases" fixed
    watched "10 beside PyTorch's profiler" "0 3" RESULT "${torch[@]}" "$python" "$cases" profiled
    compared "5 PyTorch, cuDNN and NCCL" "${torch[@]}" "$python" "$cases" libraries
    traced "4 Triton" 0 '' "${torch[@]}" "$python" "$cases" triton
    [[ ! -f $trace ]] || ! grep -q 'Launch' "$trace" || check "4 Triton's name" 0 '' grep store_one "$trace"
    mv "$trace" "$results/logs/" 2>/dev/null # the PyTorch probe's tensors are in its counters
}

prepare
"$tidyscope" doctor >"$results/doctor.txt" || exit 1
if ! grep -q '^  ok .*NVIDIA driver' "$results/doctor.txt"; then
    say "SKIPPED: nothing was checked, since there is no usable GPU."
    say "$(grep 'NVIDIA driver' "$results/doctor.txt")"
    exit 0
fi
say "$(grep -E 'NVIDIA driver|CUPTI' "$results/doctor.txt")"
nvidia-smi >"$results/nvidia-smi.txt" 2>&1
if [[ -z $driver_only ]]; then
    runtime_api
    examples
    timings
fi
driver_api
if [[ -z $driver_only ]]; then pytorch; fi
say "$passed passed, $failed failed and $skipped were skipped, in $SECONDS s; see $results"
((failed == 0))

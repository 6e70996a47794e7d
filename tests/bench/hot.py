#!/usr/bin/env python3
"""What watching costs, beside the peers in the same run.

Usage: hot.py BUILD_FOLDER [--long]

Each time is the least of several rounds. --long adds the rows that take minutes.
"""

import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import time

from common import BUILD, ENGINES, RUN, heading, row

LONG = "--long" in sys.argv[2:]
ROUNDS = 3
OPERATIONS = 40_000_000

TFJS_TIDY = """
const tf = require('@tensorflow/tfjs');
tf.enableProdMode();
tf.setBackend('cpu').then(() => {
  const loop = (count) => { for (let i = 0; i < count; i++) tf.tidy(() => { tf.scalar(1); }); };
  loop(200000);
  const start = process.cpuUsage();
  loop(1000000);
  const used = process.cpuUsage(start);
  console.log((used.user + used.system) / 1000);
});
"""


def program(name, *arguments):
    return [BUILD / "tests/bench/hot" / f"bench_{name}", *map(str, arguments)]


def figures(command, rounds=ROUNDS, directory=None, **environment):
    """The least of each number on the program's line of figures."""
    rows = []
    for _ in range(rounds):
        done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=directory,
                              env={**os.environ, **environment})
        line = re.search(r"^[-\d. ]+$", done.stdout, re.MULTILINE)
        rows.append([float(word) for word in line.group().split()])
    return [min(column) for column in zip(*rows)]


def watched(command, rounds=ROUNDS, flags=()):
    with tempfile.TemporaryDirectory() as folder:
        return figures([*RUN, "-o", folder, *flags, "--", *command], rounds)


def ratio_row(measure, ours, peer, peer_name, most, target):
    if peer is None:
        row(measure, f"{ours:.0f} ns; {peer_name} is not installed", target, None)
    else:
        row(measure, f"{ours:.0f} ns, {ours / peer:.2f} of {peer_name}'s {peer:.0f} ns", target,
            ours <= most * peer)


def notes():
    plain = figures(program("plain", OPERATIONS // 4, 64))[0]
    ours = watched(program("noted", OPERATIONS, 64))[0] - plain
    heaptrack = None
    if shutil.which("heaptrack"):
        with tempfile.TemporaryDirectory() as folder:
            command = ["heaptrack", "-o", f"{folder}/out", *program("plain", OPERATIONS // 10, 64)]
            heaptrack = figures(command)[0] - plain
    lsan = figures(program("lsan", OPERATIONS // 4, 64), LSAN_OPTIONS="malloc_context_size=32")[0]
    measure = "Added to a create and dispose, under 32 frames"
    ratio_row(measure, ours, heaptrack, "heaptrack", 1 / 8, "1/8")
    ratio_row("The same", ours, lsan - plain, "LeakSanitizer", 1 / 2, "1/2")

    one = watched(program("noted", OPERATIONS // 2, 64, 1))[1]
    two = watched(program("noted", OPERATIONS // 2, 64, 2))[1]
    row("Throughput of two threads", f"{one / two:.2f} times one's", "1.7", one / two >= 1.7)
    for sites in (100, 1000, 100_000):
        each = watched(program("noted", OPERATIONS, sites), 1)[0] - figures(program("plain", OPERATIONS // 8, sites))[0]
        print(f"| Added with {sites:,} sites | {each:.0f} ns | | |", flush=True)


def scopes():
    tfjs = None
    if shutil.which("node") and (ENGINES / "tfjs").is_dir():
        tfjs = figures(["node", "-e", TFJS_TIDY], directory=ENGINES / "tfjs")[0]
    ours = watched(program("scopes", OPERATIONS // 2))[0]
    ratio_row("A scope with one small tensor", ours, tfjs, "tf.tidy", 1 / 8, "1/8")
    lean, malloc = figures(program("scopes_release", OPERATIONS // 2))
    ratio_row("The same in the release library", lean, malloc, "malloc and free", 3, "3")


def memory():
    for tensors in (1000, 1_000_000, 10_000_000):
        # A warning would load debug information, which is a fixed cost.
        each, time_ns, grown, miss_ns = watched(program("live", tensors, 10_000_000), 1, ["--options", "warn=0"])
        print(f"| A replacement among {tensors:,} live tensors | {time_ns:.0f} ns, where a read takes "
              f"{miss_ns:.0f} ns | | |", flush=True)
        if tensors >= 1_000_000:
            row(f"Our memory at {tensors:,} live tensors",
                f"{each:.0f} bytes each, and {grown / 1024:.0f} KiB more after 5 million replacements",
                "128", each <= 128)


def recording():
    with tempfile.TemporaryDirectory() as folder:
        figures([*RUN, "-o", folder, "--", *program("noted", 500_000_000, 1000)], 1)
        megabytes = sum(path.stat().st_size for path in pathlib.Path(folder).iterdir()) / 1e6
    row("A recording of a billion events from 1,000 sites", f"{megabytes:.1f} MB", "10", megabytes < 10)


def start_up():
    def least_ms(command):
        times = []
        for _ in range(50):
            start = time.perf_counter()
            subprocess.run(command, capture_output=True, check=True)
            times.append(time.perf_counter() - start)
        return min(times) * 1000

    added = least_ms([*RUN, "--", "true"]) - least_ms(["true"])
    row("`tidyscope run` on a program with no tensors", f"{added:.1f} ms added", "10", added < 10)


heading()
for part in [notes, scopes, memory, start_up] + [recording] * LONG:
    part()

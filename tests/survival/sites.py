"""Lists the allocation sites of a library at which no request was ever failed.

Usage: sites.py LIBRARY FAILED EXCUSES

A site is a line that calls for memory, directly or through the allocators and containers of
lib/base. Sites are read from the library's machine code, and FAILED is what failing_allocator.c
wrote. The exit status is 1 if a site was neither failed nor excused.
"""

import re
import struct
import subprocess
import sys
from typing import NamedTuple

FRAMES = 12
CONTAINERS = re.compile(r"base/(mem|array|map|intern)\.[ch]$")
# Those that failing_allocator.c does not stand for can never be failed, and so are reported.
SYSTEM = re.compile(
    r"(__wrap_(?!__gcov)\w+|(m|c|re|v|pv|aligned_)alloc|reallocarray|(posix_)?memalign|m(re)?map(64)?"
    r"|strn?dup|(__)?v?asprintf(_chk)?|open_memstream|scandir|opendir|f(d)?open(64)?)(@plt)?$"
)


class Place(NamedTuple):
    file: str  # from lib/
    function: str
    line: int


class Call(NamedTuple):
    function: str
    callee: str
    return_address: int


def output_of(*words: str, given: str = "") -> list[str]:
    done = subprocess.run(words, input=given, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()


def read_calls(library: str) -> list[Call]:
    calls = []
    function, callee = "", None
    for line in output_of("objdump", "-d", "--no-show-raw-insn", library):
        if start := re.match(r"[0-9a-f]+ <(.+)>:", line):
            function = start[1]
        elif instruction := re.match(r" *([0-9a-f]+):\t(.*)", line):
            if callee:
                calls.append(Call(function, callee, int(instruction[1], 16)))
            call = re.match(r"(?:call|bl)\s.*<([^+@>]+)(@.*)?>", instruction[2])
            callee = call and call[1]
    return calls


def locate(library: str, addresses: set[int]) -> dict[int, list[Place]]:
    """The places of each return address, innermost first."""
    given = "".join(f"{address - 1:x}\n" for address in addresses)
    places: dict[int, list[Place]] = {}
    lines = iter(output_of("addr2line", "-a", "-f", "-i", "-e", library, given=given))
    for line in lines:
        if line.startswith("0x"):
            inlined = places.setdefault(int(line, 16) + 1, [])
            continue
        file, _, number = next(lines).split(" (")[0].rpartition(":")
        name = file.rpartition("/lib/")[2]
        if not file.startswith("/usr/include/"):
            inlined.append(Place(name, line, int(number) if number.isdigit() else 0))
    return places


def site_among(places: list[Place]) -> Place | None:
    for place in places:
        if not CONTAINERS.search(place.file) and place.function != "os_map":
            return place
    return None


def find_sites(library: str) -> dict[int, Place]:
    """By return address. A function whose call for memory is no site is an allocator itself."""
    calls = read_calls(library)
    allocators = {call.callee for call in calls if SYSTEM.match(call.callee)}
    sites = {}
    while allocators:
        asking = [call for call in calls if call.callee in allocators]
        calls = [call for call in calls if call.callee not in allocators]
        places = locate(library, {call.return_address for call in asking})
        allocators = set()
        for call in asking:
            site = site_among(places[call.return_address])
            if not site:
                allocators.add(call.function)
            elif site.line and not site.file.endswith("failing_allocator.c"):  # gcov has no lines
                sites[call.return_address] = site
    return sites


def read_failed(path: str, sites: dict[int, Place]) -> set[Place]:
    with open(path, "rb") as file:
        stacks = set(struct.iter_unpack(f"{FRAMES}Q", file.read()))
    firsts = (next((sites[at] for at in stack if at in sites), None) for stack in stacks)
    return {site for site in firsts if site}


def read_excuses(path: str) -> set[tuple[str, str]]:
    with open(path, encoding="utf-8") as file:
        rows = [line.split(None, 2) for line in file if line.strip() and line[0] != "#"]
    return {(name, function) for name, function, _reason in rows}


def main(library: str, failed_path: str, excuses_path: str) -> int:
    sites = find_sites(library)
    failed = read_failed(failed_path, sites)
    excuses = read_excuses(excuses_path)
    missed = set(sites.values()) - failed
    unexcused = sorted(site for site in missed if site[:2] not in excuses)
    print(f"{len(failed)} sites were failed, and {len(missed) - len(unexcused)} excused")
    for site in unexcused:
        print(f"never failed: lib/{site.file}:{site.line} in {site.function}")
    return 1 if unexcused or not failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

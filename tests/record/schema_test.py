"""Validates what the writers produce against the published schemas.

Usage: schema_test.py SCHEMA_FOLDER WRITE_EXAMPLES
"""

import json
import pathlib
import subprocess
import sys
import tempfile
import unittest

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "support"))
sys.dont_write_bytecode = True
from schemas import strict_validator  # noqa: E402

SCHEMAS = pathlib.Path(sys.argv[1]).resolve()
WRITE_EXAMPLES = sys.argv[2]


def validator(name):
    return strict_validator(SCHEMAS, name)


class Schemas(unittest.TestCase):
    def setUp(self):
        with tempfile.TemporaryDirectory() as name:
            subprocess.run([WRITE_EXAMPLES, name], check=True)
            folder = pathlib.Path(name)
            (recording,) = folder.glob("*.jsonl")
            self.lines = [json.loads(line) for line in recording.read_bytes().splitlines()]
            self.snapshot = json.loads((folder / "snapshot.json").read_bytes())

    def test_every_type_of_line_is_described_and_valid(self):
        recording = validator("recording")
        for line in self.lines:
            recording.validate(line)
        cases = recording.schema["then"]["allOf"]
        described = {case["if"]["properties"]["type"]["const"] for case in cases}
        self.assertEqual({line["type"] for line in self.lines[1:]}, described)

    def test_a_wrong_value_in_any_line_is_invalid(self):
        recording = validator("recording")
        for line in self.lines:
            for key in line.keys() - {"type"}:
                self.assertFalse(recording.is_valid({**line, key: 0.5}), key)

    def test_a_snapshot_is_valid(self):
        validator("snapshot").validate(self.snapshot)

    def test_a_wrong_snapshot_is_invalid(self):
        snapshot = validator("snapshot")
        self.assertFalse(snapshot.is_valid({**self.snapshot, "profile": self.lines[1:]}))
        del self.snapshot["tensors"][0]["owner"]
        self.assertFalse(snapshot.is_valid(self.snapshot))


unittest.main(argv=sys.argv[:1])

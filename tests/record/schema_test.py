"""Validates what the writers produce against the published schemas.

Usage: schema_test.py SCHEMA_FOLDER WRITE_EXAMPLES
"""

import json
import pathlib
import subprocess
import sys
import tempfile
import unittest

import jsonschema

SCHEMAS = pathlib.Path(sys.argv[1]).resolve()
WRITE_EXAMPLES = sys.argv[2]


def forbid_unknown_keys(schema):
    """The published schemas allow unknown keys, but must describe every key that we write."""
    if schema.get("type") == "object" and "properties" in schema:
        schema["additionalProperties"] = False
    return schema


def validator(name):
    store = {
        path.as_uri(): json.loads(path.read_text("utf-8"), object_hook=forbid_unknown_keys)
        for path in (SCHEMAS / "recording.schema.json", SCHEMAS / "snapshot.schema.json")
    }
    uri = (SCHEMAS / f"{name}.schema.json").as_uri()
    jsonschema.Draft202012Validator.check_schema(store[uri])
    resolver = jsonschema.RefResolver(uri, store[uri], store)
    return jsonschema.Draft202012Validator(store[uri], resolver=resolver)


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

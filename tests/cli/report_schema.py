"""Validates real reports against the published schema. Usage: SCHEMA TIDYSCOPE SUBJECT"""

import json
import subprocess
import sys
import tempfile

from jsonschema import Draft202012Validator


def closed(node):
    """The schema admits new fields; this copy does not, so that each one must be described."""
    if "properties" in node:
        node["additionalProperties"] = False
    return node


schema_path, tidyscope, subject = sys.argv[1:]
with open(schema_path, encoding="utf-8") as file:
    schema = json.load(file, object_hook=closed)
Draft202012Validator.check_schema(schema)
validator = Draft202012Validator(schema)

kinds = set()
for actions in ["", "weights clean", "leak", "misuse blind", "leak die", "leak leak leak leak"]:
    with tempfile.TemporaryDirectory() as folder:
        run = [tidyscope, "run", "-o", folder, "--", subject, *actions.split()]
        subprocess.run(run, capture_output=True, check=False)
        report = json.loads(subprocess.check_output([tidyscope, "report", "--format=json", folder]))
    validator.validate(report)
    kinds |= {finding["kind"] for finding in report["findings"]}
assert kinds >= {"leak", "misuse", "unreleased"}, kinds

report["findings"][0]["bytes"] = 0.5
assert not validator.is_valid(report)

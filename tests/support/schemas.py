"""Validators for the published schemas."""

import json
import pathlib

import jsonschema


def forbid_unknown_keys(schema):
    """The published schemas allow unknown keys, but must describe every key that we write."""
    if schema.get("type") == "object" and "properties" in schema:
        schema["additionalProperties"] = False
    return schema


def strict_validator(folder, name):
    folder = pathlib.Path(folder).resolve()
    store = {
        path.as_uri(): json.loads(path.read_text("utf-8"), object_hook=forbid_unknown_keys)
        for path in folder.glob("*.schema.json")
    }
    uri = (folder / f"{name}.schema.json").as_uri()
    jsonschema.Draft202012Validator.check_schema(store[uri])
    resolver = jsonschema.RefResolver(uri, store[uri], store)
    return jsonschema.Draft202012Validator(store[uri], resolver=resolver)

"""Checks requests against the API description that GitHub publishes."""

import json
import re
from functools import cache

from openapi_schema_validator import OAS30Validator


@cache
def _description(file):
    return json.loads(file.read_text("utf-8"))


def check_request(file, method, path, query, body):
    description = _description(file)
    (operation,) = (
        operations[method.lower()]
        for template, operations in description["paths"].items()
        if method.lower() in operations and re.fullmatch(_pattern(template), path)
    )
    parameters = (_resolved(description, each) for each in operation.get("parameters", []))
    schemas = {each["name"]: each["schema"] for each in parameters if each["in"] == "query"}
    for name, value in query.items():
        assert name in schemas, f"{path} has no parameter {name}"
        OAS30Validator(schemas[name]).validate(int(value) if value.isdecimal() else value)
    if body is not None:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        OAS30Validator(_closed(schema)).validate(body)


def _pattern(template):
    return re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{\w+_(number|id)\}", "[0-9]+", template))


def _resolved(description, item):
    for key in item["$ref"].split("/")[1:] if "$ref" in item else ():
        item = description = description[key]
    return item


def _closed(schema):
    """The description allows unknown fields, which would let a misspelt one pass."""
    if not isinstance(schema, dict):
        return schema
    closed = {key: _closed(value) for key, value in schema.items()}
    return closed | ({"additionalProperties": False} if "properties" in schema else {})

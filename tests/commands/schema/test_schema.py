"""The `schema` command prints JSON schemas that an editor can check files against."""

import jsonschema
import pytest
import yaml
from conftest import ROOT


def validator_of(project, kind):
    return jsonschema.Draft202012Validator(project.run("schema", kind).json)


@pytest.mark.parametrize("kind", ["skill", "suite"])
def test_a_schema_accepts_the_examples_and_refuses_an_unknown_key(project, kind):
    validator = validator_of(project, kind)
    validator.check_schema(validator.schema)
    for path in (ROOT / f"{kind}s").glob("*.yaml"):
        document = yaml.safe_load(path.read_text(encoding="utf-8"))
        validator.validate(document)
        assert not validator.is_valid(document | {"typo": 1})


def test_the_suite_s_schema_refuses_an_unknown_option_of_a_metric(project):
    suite = {"name": "s", "metrics": {"right": {"type": "exact", "x": 1}}}
    suite["cases"] = [{"id": "a", "input": "x", "expected": "y"}]
    assert not validator_of(project, "suite").is_valid(suite)

"""Read a file that may be JSON or YAML."""

from typing import Any

from skilleval.inputs.findings import Findings
from skilleval.inputs.json_file import parse_json
from skilleval.inputs.text_file import read_text
from skilleval.inputs.yaml_file import parse_yaml


def read_tree(findings: Findings) -> Any:
    """Parse the file as JSON if its name ends in .json, and else as YAML."""
    parse = parse_json if findings.path.suffix.lower() == ".json" else parse_yaml
    return parse(read_text(findings), findings)

"""Read the YAML file that lays out a matrix."""

from collections import Counter
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from skilleval.core.errors import InputError
from skilleval.core.schema import TEXT, TEXTS, Schema, about, record
from skilleval.core.values import as_text
from skilleval.inputs.findings import Findings
from skilleval.inputs.matrix_models import MatrixModel, entry_in_file, target_in_file
from skilleval.inputs.schemas import DRAFT, FORMAT
from skilleval.inputs.text_file import read_text
from skilleval.inputs.tree import line_of
from skilleval.inputs.validate import Checker
from skilleval.inputs.yaml_file import parse_yaml

_PRICE = {"type": "number", "minimum": 0}
_MODEL: dict[str, Schema] = {"name": TEXT, "model": TEXT, "api_base": TEXT, "api_key_env": TEXT}
_MODEL |= {"input_price": _PRICE, "output_price": _PRICE}
_MODEL |= {
    "reasoning_effort": about(TEXT, "How much the model thinks, as in --reasoning-effort."),
    "extra_body": about({"type": "object"}, "Fields to add to each request, as in --extra-body."),
}
_TARGET = record(**_MODEL, agent=about(TEXT, "The agent that runs the trials, as in --agent."))
_EXTRACTOR = record(["model"], **_MODEL)
_DOMAIN = record(
    ["suite"],
    suite=TEXT,
    skills=TEXTS,
    test_tag=about(TEXT, "The tag of the test cases. Extractors learn from the other cases."),
)


def _schema(target: Schema, extractor: Schema, domain: Schema) -> Schema:
    return record(
        ["targets"],
        format=FORMAT,
        name=TEXT,
        suite=about(TEXT, "The one domain. Else `domains`, or the skill's own evals."),
        domains=about({"type": "object", "additionalProperties": domain}, "Name to suite."),
        skill=TEXT,
        skills=about(TEXTS, "Given skills, tried in every domain."),
        targets=about({"type": "array", "minItems": 1, "items": target}, "The models under test."),
        extractors=about({"type": "array", "items": extractor}, "Models that write skills."),
    )


MATRIX = {
    "$schema": DRAFT,
    "title": "skilleval matrix",
    **_schema(
        target={"anyOf": [TEXT, _TARGET]},
        extractor={"anyOf": [TEXT, _EXTRACTOR]},
        domain={"anyOf": [TEXT, _DOMAIN]},
    ),
}


class DomainEntry(Struct, frozen=True):
    suite: Path | None
    skills: list[Path]
    test_tag: str | None = None


_Domains = dict[str, DomainEntry]


class Layout(Struct, frozen=True):
    # The keys are the domains' names. With no name, the suite's own is used.
    domains: _Domains
    targets: list[MatrixModel]
    extractors: list[MatrixModel] = field(default_factory=list)


def load_layout(findings: Findings) -> Layout:
    tree = parse_yaml(read_text(findings), findings)
    # The entries are validated one by one, which gives plainer messages.
    data = Checker(_schema({}, {}, {})).read(tree, "the matrix", findings, line=1)
    findings.raise_errors()
    domains = _read_domains(tree, data, findings)
    targets = _read_models(tree, "targets", "target", _TARGET, findings)
    extractors = []
    if "extractors" in data:
        extractors = _read_models(tree, "extractors", "extractor", _EXTRACTOR, findings)
    _check_names(targets, "targets", line_of(tree, "targets"), findings)
    _check_names(extractors, "extractors", line_of(tree, "extractors"), findings)
    _check_domains(domains, bool(extractors), findings)
    findings.raise_errors()
    return Layout(domains, targets, extractors)


def _read_entry(
    tree: Any, key: str, at: str | int, schema: Schema, short_for: str, findings: Findings
) -> dict[str, Any]:
    """Read `tree[key][at]`. A text there is short for a mapping with the one key `short_for`."""
    entry = tree[key][at]
    if not isinstance(entry, dict | list | None):
        return {short_for: as_text(entry).strip()}
    return Checker(schema).read(entry, f"an entry of `{key}`", findings, line_of(tree, key, at))


def _read_domains(tree: Any, data: dict[str, Any], findings: Findings) -> _Domains:
    entries = {
        name: _read_entry(tree, "domains", name, _DOMAIN, "suite", findings)
        for name in data.get("domains", ())
    }
    if "suite" in data or not entries:
        entries[""] = {"suite": data.get("suite", "")}
    home = findings.path.parent
    shared_skills = [data.get("skill"), *data.get("skills", ())]
    domains: _Domains = {}
    for name, entry in entries.items():
        suite = _path(home, entry["suite"]) if entry.get("suite") else None
        skills = [*shared_skills, *entry.get("skills", ())]
        paths = [_path(home, skill) for skill in skills if skill]
        domains[name] = DomainEntry(suite, paths, entry.get("test_tag"))
    return domains


def _path(home: Path, name: str) -> Path:
    return home / name.strip().replace("\\", "/")


def _read_models(
    tree: Any, key: str, role: str, schema: Schema, findings: Findings
) -> list[MatrixModel]:
    models = []
    for index, written in enumerate(tree[key]):
        entry = _read_entry(tree, key, index, schema, "model", findings)
        try:
            if role == "target" and isinstance(written, str):
                models.append(target_in_file(entry["model"]))
            else:
                models.append(entry_in_file(entry, role))
        except InputError as error:
            for problem in error.problems:
                findings.error(line_of(tree, key, index), problem.message, problem.fix)
    return models


def _check_names(models: list[MatrixModel], key: str, line: int | None, findings: Findings) -> None:
    fix = "Give each its own `name`."
    for name, times in Counter(model.name for model in models).items():
        if not name:
            findings.error(line, f"There is no `model` in one of `{key}`.", fix)
        elif times > 1:
            findings.error(line, f"'{name}' stands twice in `{key}`.", fix)


def _check_domains(domains: _Domains, has_extractors: bool, findings: Findings) -> None:
    for name, domain in domains.items():
        for path in (domain.suite, *domain.skills):
            if path and not path.exists():
                findings.error(None, f"There is no {path}.", "Paths are relative to this file.")
        if not domain.skills and not (domain.suite and has_extractors):
            where = f" in {name}" if name else ""
            fix = "Give `skills`; or `extractors` and a `suite`."
            findings.error(1, f"There is nothing to test{where}.", fix)

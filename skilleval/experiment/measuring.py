"""Take from a run all that is needed to compare it with another."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from skilleval.analysis.measurement import MeasuredCase, Measurement
from skilleval.cache.codec import decode, encode
from skilleval.core.case_names import case_name
from skilleval.core.inputs import Case, Skill, Suite
from skilleval.core.manifest import Manifest, Question, capabilities_in
from skilleval.core.model_spec import SIMULATED_USER
from skilleval.core.records import replace
from skilleval.core.trials import SKILL_ARM, Trial
from skilleval.core.values import digest
from skilleval.experiment.yardstick import definition_of

_NOT_SET = "none"


def measure(manifest: Manifest, trials: Sequence[Trial]) -> Measurement:
    """Return the trials of a run's skill arm, with hashes of what they depend on."""
    # A suite must have the same hashes in memory as from a file, where a weight of 2 becomes 2.0.
    suite = decode(encode(manifest.suite), Suite)
    parameters = manifest.parameters
    own = [_essentials(trial) for trial in trials if trial.arm == SKILL_ARM]
    return Measurement(
        skill_hash=version_of(manifest.skill) if manifest.skill else "",
        skill_parts=parts_of(manifest.skill) if manifest.skill else {},
        suite_parts=_suite_parts(suite) | _server_parts(manifest),
        metric_files=_by_file_name(manifest),
        metric_versions=manifest.metric_versions,
        settings=_settings(manifest),
        identities=manifest.identities,
        cases=tuple(measured_case(case, suite) for case in suite.cases),
        trials=tuple(sorted(own, key=lambda trial: (trial.case, trial.repeat))),
        is_seeded=capabilities_in(parameters).is_seeded,
        is_embedded=parameters is not None and parameters.is_embedded,
        early_stops=_early_stops(manifest.question),
    )


def version_of(skill: Skill) -> str:
    """Return a hash of all of a skill that a model can meet, its files included."""
    return digest([each.hash for each in skill.each], parts_of(skill))


def texts_of(skill: Skill) -> dict[str, str]:
    """Return each part of a skill as text, by its name. A file that is no text gives its hash."""
    texts: dict[str, str] = {}
    for each in skill.each:
        own = {"its name": each.name, "its description": each.description}
        own |= {f"section '{section.name}'": section.text for section in each.sections}
        if each.executor:
            own["its executor"] = json.dumps(each.executor, indent=2, sort_keys=True)
        if each.examples or each.priority or each.group:
            choice = [list(each.examples), float(each.priority), each.group]
            own["its examples, priority or group"] = json.dumps(choice, indent=2)
        for name, file_hash in each.file_hashes.items():
            own[name] = each.files.get(name, f"(content with the hash {file_hash[:12]})")
        prefix = f"{each.name}: " if skill.members else ""
        texts |= {prefix + name: text for name, text in own.items()}
    return texts


def parts_of(skill: Skill) -> dict[str, str]:
    return {name: digest(text) for name, text in texts_of(skill).items()}


def measured_case(case: Case, suite: Suite) -> MeasuredCase:
    lists = [spec.options["items"] for spec in suite.metrics_of(case) if spec.type == "assertions"]
    assertions = tuple(str(item["text"]) for items in lists for item in items)
    # These labels change neither its answers nor their scores.
    unlabelled = replace(case, tags=(), critical=False)
    definition = definition_of(unlabelled, suite)
    return MeasuredCase(case.id, case.stratum, case.group, definition, assertions, case_name(case))


def conditions_of(suite: Suite) -> dict[str, str]:
    """Map each case's id to a hash of all in the suite that bears on its answers and scores."""
    stored = decode(encode(suite), Suite)
    shared = digest(_suite_parts(stored), stored.mcp_servers)
    return {
        case.id: digest(shared, measured_case(case, stored).definition) for case in stored.cases
    }


def _essentials(trial: Trial) -> Trial:
    return Trial(
        case=trial.case,
        arm=trial.arm,
        repeat=trial.repeat,
        score=trial.score,
        metrics=trial.metrics,
        flags=trial.flags,
        seed=trial.seed,
        model_version=trial.model_version,
        dropped=trial.dropped,
        created=trial.created,
        answer_hash=trial.answer_hash,
        assertions=trial.assertions,
        blank=trial.blank,
        unmatched=trial.unmatched,
        ended_unmatched=trial.ended_unmatched,
        left_waiting=trial.left_waiting,
        judge_version=trial.judge_version,
        user_version=trial.user_version,
    )


def _suite_parts(suite: Suite) -> dict[str, str]:
    spec = suite.environment
    parts = {
        "its system prompt": digest(suite.system),
        "its `workspace`": digest(suite.workspace),
        "its `max_steps`": digest(suite.max_steps),
        "its environment": digest(spec and (spec.name, spec.options, spec.source)),
    }
    parts |= {f"its tool '{tool.name}'": digest(tool) for tool in suite.tools}
    return parts | {f"its metric '{metric.name}'": digest(metric) for metric in suite.metrics}


def _server_parts(manifest: Manifest) -> dict[str, str]:
    """Hash what the suite says of each MCP server, and what the server said of itself."""
    return {
        f"its MCP server '{server.name}'": digest(server, manifest.mcp_listings.get(server.name))
        for server in manifest.suite.mcp_servers
    }


def _by_file_name(manifest: Manifest) -> dict[str, str]:
    """Hash the metrics' files by their names, since a path depends on where a run was started."""
    hashes = defaultdict(list)
    for path, file_hash in manifest.metric_files.items():
        hashes[f"its file {Path(path).name}"].append(file_hash)
    return {name: digest(sorted(of_name)) for name, of_name in hashes.items()}


def _settings(manifest: Manifest) -> dict[str, str]:
    """Return the value of each flag that bears on the skill arm's trials."""
    parameters = manifest.parameters
    if parameters is None:
        return {}
    values = {
        "--model": parameters.model,
        "--api-base": parameters.endpoint,
        "--agent": parameters.program,
        "--temperature": f"{parameters.temperature:g}",
        "--max-tokens": parameters.max_tokens,
        "--max-steps": parameters.max_steps,
        "--tool-protocol": parameters.tool_protocol or "auto",
        "--repeats": parameters.repeats,
        "--seed": manifest.question.seed,
        "--confirm": "given" if manifest.confirmation else "not given",
    }
    # A run with no judged case has no judge, and its cases compare whatever the other run's is.
    if parameters.judge:
        values["--judge-model"] = parameters.judge
        values |= _request_options(manifest, "judge", "--judge-")
    if parameters.user:
        values["--user-model"] = parameters.user
        values |= _request_options(manifest, SIMULATED_USER, "--user-")
    values |= _request_options(manifest, "model", "--")
    for arm in manifest.arms:
        if arm.name == SKILL_ARM:
            values |= {"--delivery": arm.delivery, "--harness": arm.harness}
    return {flag: _NOT_SET if value is None else str(value) for flag, value in values.items()}


def _request_options(manifest: Manifest, role: str, prefix: str) -> dict[str, str | None]:
    assert manifest.parameters is not None
    effort = None
    body = None
    for options in manifest.parameters.request_options:
        if options.role == role:
            effort = options.reasoning_effort
            body = json.dumps(options.extra_body, sort_keys=True) if options.extra_body else None
    return {f"{prefix}reasoning-effort": effort, f"{prefix}extra-body": body}


def _early_stops(question: Question) -> int:
    if question.rounds:
        return question.rounds.most - 1
    if question.looks:
        return len(question.looks.planned) - 1
    return 0

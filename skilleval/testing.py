"""Assertions for pytest: a skill helps, or a change has not made it worse.

This is no pytest plugin and does not import pytest, so only the tests that import it pay for it.
"""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest import SkipTest

from skilleval import api
from skilleval.core.errors import InputError
from skilleval.core.settings import Settings
from skilleval.core.text import count, visible

if TYPE_CHECKING:
    from skilleval.core.json_types import AuditResult, GateResult

__all__ = ["assert_helps", "assert_no_regression"]

Result = Mapping[str, Any]
# pytest leaves the frames of this module out of a failure's traceback.
__tracebackhide__ = True
_REPORT_WIDTH = 76
# Where many skills fail, each is named, and this many get their whole short report.
_REPORTS_SHOWN = 3


def assert_helps(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    arms: str | Sequence[str] = "bare,generic,skill",
) -> "AuditResult":
    """Fail unless the skill is shown to help, so that `audit` says to keep it.

    For a folder of skills, that must hold for each. The result is that of `audit`.
    """
    _require_consent(settings)
    paths = [skill] if suite is None else [skill, suite]
    audited = api.audit(paths, settings, arms=arms)
    result: Result = audited
    objections = []
    reports = []
    for row in result["skills"]:
        report = _report_of(row, result)
        if objection := _objection(row, report):
            objections.append(visible(f"{row['name']} is not shown to help. {objection}"))
            if report:
                reports.append(report)
    if not result["complete"]:
        objections.insert(0, visible(f"The run did not finish. {result['stopped']}"))
    if objections:
        pages = [_short_report("compare", report) for report in reports[:_REPORTS_SHOWN]]
        raise AssertionError("\n\n".join([*objections, *pages]))
    _warn(result["warnings"])
    return audited


def assert_no_regression(
    skill: str | Path | Sequence[str | Path],
    suite: str | Path | None,
    settings: Settings,
    *,
    against: str | Path,
    **options: Any,
) -> "GateResult":
    """Fail unless a strict `gate` passes the change. Skip the test if no skill has changed.

    The other keywords and the result are those of `gate`.
    """
    _require_consent(settings)
    gated = api.gate(skill, suite, settings, against=against, strict=True, **options)
    result: Result = gated
    reports = result.get("skills", [result])
    if not result["complete"] or result["gate"]["status"] != "pass":
        raise AssertionError(f"The gate did not pass.\n\n{_short_report('gate', result)}")
    if unscored := _on_unscored_trials(reports):
        raise AssertionError(f"{unscored}\n\n{_short_report('gate', result)}")
    _warn(warning for each in (result, *reports) for warning in each["warnings"])
    _warn(annotation.text for annotation in api.pages("gate").annotations(result))
    if all(report["gate"]["unchanged"] for report in reports):
        raise SkipTest(f"Nothing was gated, since no skill differs from {against}.")
    return gated


def _require_consent(settings: Settings) -> None:
    if settings.max_cost is None and not settings.yes and not settings.offline:
        raise InputError(
            "A test cannot ask before it spends. Give its Settings `max_cost`, which is a limit in "
            "dollars, or `offline=True` to use only the cache, or `yes=True` for no limit."
        )


def _report_of(row: Result, audit: Result) -> Result | None:
    """Return the comparison behind a row of an audit. An untested skill has none."""
    if row["stage"] is None:
        return None
    return api.report(Path(audit["run"], "stages", row["stage"]))


def _objection(row: Result, report: Result | None) -> str:
    """Say why a skill does not pass, or nothing if it does."""
    if report is None or row["action"] != "keep":
        return str(row["reason"])
    if row["skill_only_checks"]:
        return "Some checks name a file of the skill's, so no baseline could pass them."
    return _on_unscored_trials([report])


def _on_unscored_trials(reports: Sequence[Result]) -> str:
    unscored = sum(arm["unscored"] for report in reports for arm in report["arms"].values())
    if not unscored:
        return ""
    return f"{count(unscored, 'trial')} got no score, and a test needs them all."


def _warn(texts: Iterable[str]) -> None:
    """Put what limits a pass in pytest's summary of warnings, at the line of the test."""
    for text in dict.fromkeys(texts):
        warnings.warn(visible(text), stacklevel=3)


def _short_report(command: str, result: Result) -> str:
    from rich.console import Console

    from skilleval.render.terminal import draw

    text = io.StringIO()
    console = Console(file=text, width=_REPORT_WIDTH, color_system=None, force_jupyter=False)
    draw(api.pages(command).page(result, full=False).blocks, console)
    return text.getvalue().rstrip()

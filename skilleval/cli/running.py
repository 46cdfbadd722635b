"""What the commands that call a model have in common."""

import shlex
import sys
from collections.abc import Callable

import typer

from skilleval.analysis.plan import Budgeting
from skilleval.analysis.report import Report
from skilleval.cli.options import INCOMPLETE, INTERRUPTED
from skilleval.cli.output import console, out, print_json, stdout_guarded, warn
from skilleval.cli.progress import ProgressBar
from skilleval.core.errors import InputError
from skilleval.core.settings import Settings
from skilleval.models.keys import redact
from skilleval.models.stack import no_model_message
from skilleval.render.page import page
from skilleval.render.terminal import draw
from skilleval.runs.lab import Lab
from skilleval.studies.study import Interrupted


def open_lab(settings: Settings) -> Lab:
    if not (settings.model or settings.agent):
        typed = redact(shlex.join(["skilleval", *sys.argv[1:]]), settings.api_base)
        raise InputError(no_model_message(f"{typed} ", settings.api_base))
    return Lab(settings, ProgressBar())


def print_report(report: Report, as_json: bool) -> None:
    if as_json:
        for warning in report.warnings:
            warn(warning)
        print_json(report)
    else:
        draw(page(report), console())


def print_plan(plan: Callable[[], Budgeting], as_json: bool) -> None:
    with stdout_guarded():
        made = plan()
    if as_json:
        print_json(made)
    else:
        out(made.text)


def run_study(study: Callable[[], Report], as_json: bool) -> None:
    try:
        with stdout_guarded():
            report = study()
        code = 0 if report.complete else INCOMPLETE
    except Interrupted as interruption:
        report, code = interruption.report, INTERRUPTED
    print_report(report, as_json)
    raise typer.Exit(code)

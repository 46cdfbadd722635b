"""The commands as functions. Each returns what its command prints with --json."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from skilleval.cache.codec import encode
from skilleval.core.observer import Observer
from skilleval.core.settings import Settings
from skilleval.inputs.table_file import TABLE_SUFFIXES
from skilleval.learning.evolve.run import EvolveOptions, Evolving
from skilleval.learning.extract import ExtractOptions
from skilleval.learning.extract import extract as _extract
from skilleval.learning.matrix import MatrixRun, layout_of
from skilleval.learning.source import read_source
from skilleval.render.benchmark import benchmark
from skilleval.render.html.document import html_page
from skilleval.render.junit import junit
from skilleval.render.markdown import markdown
from skilleval.render.page import page
from skilleval.render.trials_csv import cells_csv, trials_csv
from skilleval.runs.claims import holding_claims
from skilleval.runs.folder import RunFolder
from skilleval.runs.lab import Lab
from skilleval.studies.ablate import ablate as _ablate
from skilleval.studies.analyze import analyze as _analyze
from skilleval.studies.arms import DEFAULT_ARMS
from skilleval.studies.changes import ablate_changes
from skilleval.studies.check import check as _check
from skilleval.studies.compare import compare as _compare
from skilleval.studies.deltas import from_table
from skilleval.studies.demo import DEFAULTS, demo_subject
from skilleval.studies.gate import GateOptions
from skilleval.studies.gates import gate_all
from skilleval.studies.plan import plan as _plan
from skilleval.studies.plan import planning
from skilleval.studies.saved import saved_report
from skilleval.studies.subject import Subject, load_subject
from skilleval.studies.trigger import trigger as _trigger

Json = dict[str, Any]


def _plain(record: Any) -> Json:
    return dict(json.loads(encode(record)))


def _subject(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    sample: int | None,
    scored: bool = True,
) -> Subject:
    subject = load_subject(Path(skill), Path(suite) if suite else None, settings, scored)
    return subject.sampled(sample, settings.seed)


@holding_claims()
def compare(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    arms: Sequence[str] = DEFAULT_ARMS,
    sample: int | None = None,
    stop_early: bool = False,
    confirm: bool = False,
    aa: bool = False,
    others: str | Path | None = None,
) -> Json:
    """Compare a skill with its baselines. An incomplete run returns too, with `complete` false."""
    subject = _subject(skill, suite, settings, sample)
    lab = Lab(settings, Observer())
    return _plain(
        _compare(
            lab,
            subject,
            arms,
            confirm=confirm,
            stop_early=stop_early,
            aa=aa,
            others=Path(others) if others else None,
        )
    )


@holding_claims()
def ablate(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    sections: Sequence[str] = (),
    depth: int | None = None,
    files: bool = False,
    against: str | Path | None = None,
    trim: str | Path | None = None,
    sample: int | None = None,
    confirm: bool = False,
    yes: bool = False,
) -> Json:
    """Drop each section in turn; or with `against`, test each change since that version."""
    subject = _subject(skill, suite, settings, sample)
    lab, target = Lab(settings, Observer()), Path(trim) if trim else None
    if against:
        return _plain(ablate_changes(lab, subject, against, confirm))
    return _plain(
        _ablate(
            lab,
            subject,
            sections=sections,
            depth=depth,
            files=files,
            trim_to=target,
            yes=yes,
            confirm=confirm,
        )
    )


@holding_claims()
def gate(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    against: str | Path,
    limits: Sequence[str] = (),
    floors: Sequence[str] = (),
    recheck: Literal["auto", "all", "critical"] = "auto",
    pack: bool = False,
    trigger: bool = True,
    confirm: bool = False,
    accept_suite: bool = False,
) -> Json:
    """Gate a skill against an older version. The result is under `gate`, `status`."""
    options = GateOptions(
        against=against,
        limits=limits,
        floors=floors,
        recheck=recheck,
        confirm=confirm,
        pack=pack,
        trigger=trigger,
        accept_suite=accept_suite,
    )
    paths = [Path(path) for path in (skill, suite) if path]
    return _plain(gate_all(paths, options, settings, lambda chosen: Lab(chosen, Observer())))


@holding_claims()
def trigger(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    descriptions: Sequence[str] = (),
    names: Sequence[str] = (),
    top_k: Sequence[int] = (),
) -> Json:
    """Does the model load the skill when it should? The rates are under `trigger`."""
    subject, lab = _subject(skill, suite, settings, None, scored=False), Lab(settings, Observer())
    return _plain(_trigger(lab, subject, descriptions=descriptions, names=names, top_k=top_k))


@holding_claims()
def extract(
    source: str | Path,
    settings: Settings,
    *,
    extractor_model: str,
    extractor_api_base: str | None = None,
    extractor_api_key_env: str | None = None,
    to: str | Path | None = None,
    force: bool = False,
    rubric: str | Path | bool = True,
    success_ratio: float | None = None,
    case: str | None = None,
) -> Json:
    """Write a skill from a suite's or a run's trials, and test it on held-out cases."""
    options = ExtractOptions(
        extractor_model=extractor_model,
        extractor_api_base=extractor_api_base,
        extractor_api_key_env=extractor_api_key_env,
        to=Path(to) if to else None,
        force=force,
        rubric=None if isinstance(rubric, bool) else Path(rubric),
        guided=bool(rubric),
        success_ratio=success_ratio,
        case=case,
    )
    read = read_source(Path(source), settings)
    return _plain(_extract(Lab(read.settings, Observer()), read, options))


@holding_claims()
def evolve(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    editor_model: str,
    editor_api_base: str | None = None,
    editor_api_key_env: str | None = None,
    epochs: int = 4,
    max_chars: int | None = None,
) -> Json:
    """Improve a skill by edits that prove themselves. The result's path is under `evolve`."""
    options = EvolveOptions(
        editor_model=editor_model,
        editor_api_base=editor_api_base,
        editor_api_key_env=editor_api_key_env,
        epochs=epochs,
        max_chars=max_chars,
    )
    subject = _subject(skill, suite, settings, None)
    return _plain(Evolving(Lab(settings, Observer()), subject, options).run())


@holding_claims()
def matrix(
    file: str | Path, settings: Settings | None = None, *, extractor_api_key_env: str | None = None
) -> Json:
    """Run a matrix file, or sum up a table of deltas (.csv, .tsv or .jsonl)."""
    path, settings = Path(file), settings or Settings()
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _plain(from_table(path, settings))
    options = ExtractOptions(extractor_api_key_env=extractor_api_key_env)
    run = MatrixRun(layout_of([path], ()), settings, lambda s: Lab(s, Observer()), options)
    return _plain(run.run())


def plan(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    arms: Sequence[str] = DEFAULT_ARMS,
    sample: int | None = None,
    effect: float = 0.1,
    from_run: str | Path | None = None,
) -> Json:
    """What `compare` would cost, and what it could detect."""
    subject = _subject(skill, suite, settings, sample)
    lab = Lab(planning(settings), Observer())
    return _plain(_plan(lab, subject, arms, effect, Path(from_run) if from_run else None))


@holding_claims()
def analyze(
    trials: str | Path,
    settings: Settings | None = None,
    *,
    by: str | None = None,
    baseline: str | None = None,
) -> Json:
    """Report on a table of trials. Of the settings, it uses `margin`, `seed` and `out`."""
    reports = _analyze(Path(trials), settings or Settings(), by.split(",") if by else (), baseline)
    return _plain({"groups": reports} if by else reports[""])


def report(run: str | Path) -> Json:
    """The report of a saved run."""
    return _plain(saved_report(RunFolder.open(Path(run))))


def export(run: str | Path, form: str) -> Iterable[str]:
    """A saved run as "html", "markdown", "junit", "csv" or "benchmark", in pieces."""
    folder = RunFolder.open(Path(run))
    saved = saved_report(folder)
    if form == "markdown":
        return [markdown(page(saved))]
    if form == "junit":
        return [junit([saved])]
    if form == "csv" and saved.matrix:
        return [cells_csv(saved.domains)]
    if form == "csv":
        return trials_csv(folder.manifest().suite, list(folder.trials()), folder.evidence)
    write = html_page if form == "html" else benchmark
    return [write(saved, folder.manifest(), list(folder.trials()), folder.evidence)]


@holding_claims()
def demo(settings: Settings | None = None) -> Json:
    """Compare the bundled invoice skill, by default on the embedded model."""
    settings = settings or Settings(**DEFAULTS)
    return _plain(_compare(Lab(settings, Observer()), demo_subject(settings.seed)))


def check(*paths: str | Path) -> Json:
    """Validate skills and suites. What is wrong in a file is returned, not raised."""
    return _plain({"files": _check([Path(path) for path in paths])})

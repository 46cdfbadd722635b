"""Make the commands that go with a page's advice, from the one that made its run.

A page may be drawn long after its run, and from another folder. So a step is None where it could
not run any more: the run came from Python or from another machine, or its files are gone.
"""

from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from skilleval.analysis.report import Report
from skilleval.core.invocation import (
    Invocation,
    Word,
    current_invocation,
    drafting_for,
    plain_command,
)
from skilleval.inputs.discover import as_named, near_cwd, published_evals_of
from skilleval.render.blocks import Answer, Step
from skilleval.runs.folder import RunFolder
from skilleval.runs.index import invocation_behind

NEXT = "Next:"
# A new run keeps the last one's folder and skill as they are, and may make new calls.
_NOT_RUN_AGAIN = ("--out", "--to", "--force", "--offline")


class Steps:
    """Offers the steps that can follow one report."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self.typed = _invocation_of(report)

    def advise(self, text: str, *steps: Step | None) -> Answer:
        """Return the page's "Next". If none of its steps can be run, it offers to read the run."""
        if self.typed and self.typed.command == "demo":
            # Its skill and its suite are ours, and not for the user to edit.
            starter = plain_command("init", self.unused("my-skill"))
            steps = (Step("To start a skill of your own", starter),)
        possible = present(*steps) or present(self.read_a_case() or self.whole_report())
        return Answer(NEXT, text, steps=possible)

    def again(
        self,
        purpose: str = "Then run",
        flag: str | None = None,
        value: Word | None = None,
        without: Collection[str] = (),
    ) -> Step | None:
        """Offer the same command again, with one more flag if that is given."""
        if self.typed is None:
            return None
        command = self.typed.without(*_NOT_RUN_AGAIN, *without)
        return Step(purpose, command.with_flag(flag, value) if flag else command)

    def after_an_edit(self, purpose: str = "After your edit") -> Step | None:
        """Offer to test the user's next version. A command that writes the skill has none."""
        if self.typed and self.typed.command in ("extract", "analyze"):
            return None
        return self.again(purpose)

    def after_broken_answers(self) -> Step | None:
        """Offer the run again. The cache would repeat answers that the user's limit cut off."""
        limit = self.typed.value_of("--max-tokens") if self.typed else None
        if limit and any("cut_off" in arm.flags for arm in self._report.arms.values()):
            return self.again("With room for longer answers", "--max-tokens", 4 * int(limit))
        return self.again()

    def adding_cases(self) -> list[Step]:
        """Offer to run the cases that a sample left out, or to draft new ones and run those."""
        if self.typed and self.typed.has("--sample"):
            return present(self.again("To run every case", without=["--sample"]))
        return present(self.drafting(), self.again("With the new cases"))

    def drafting(self) -> Step | None:
        """Offer to add drafts to a skill's own evals.json. Only a judge can grade those."""
        paths = self.subject()
        if self.typed is None or len(paths) != 1 or self._report.judge_proof is None:
            return None
        if published_evals_of(self.typed.path(paths[0])) is None:
            return None
        return Step("To draft some", drafting_for(paths[0], self.typed).with_flag("--extend"))

    def reviewing_drafts(self, paths: Sequence[str]) -> Step | None:
        """Offer to review the drafts of the skill and the suite that these arguments name."""
        if self.typed is None or not paths:
            return None
        # It takes none of the user's flags, since a model would make the review cost money.
        command = Invocation("review", tuple(paths), folder=self.typed.folder)
        return Step("To review them", command.with_flag("--drafts"))

    def unused(self, stem: str | Path, suffix: str = "") -> str:
        """Return a path at which a step can write without replacing anything."""
        base = self.typed.path("") if self.typed else Path()
        names = (f"{stem}{suffix}" if n == 1 else f"{stem}-{n}{suffix}" for n in count(1))
        return next(name for name in names if not (base / name).exists())

    def go_on(self) -> Step | None:
        """Offer to finish a run that stopped, in its own folder."""
        if self.typed is None:
            return None
        if lacks_a_price(self._report) and self.typed.has("--max-cost"):
            return Step("To go on with no limit", self.typed.without("--max-cost"))
        return Step("To go on", self.typed)

    def on_the_subject(self, purpose: str, command: str, keep: Collection[str] = ()) -> Step | None:
        """Offer another command on the run's skill and suite, with the same models."""
        paths = self.subject()
        if self.typed is None or not paths:
            return None
        return Step(purpose, self.typed.for_command(command, *paths, keep=keep))

    def subject(self) -> list[str]:
        """Return the arguments that name the run's skill and suite, if both are still there."""
        heading = RunFolder(Path(self._report.run)).heading() if self._report.run else None
        if heading is None or heading.skill is None:
            return []
        return self.naming(heading.skill.path, heading.suite.path)

    def naming(self, skill: str, suite: str | None) -> list[str]:
        """Return the fewest arguments that name a skill and its suite, if both are still there."""
        typed = self.typed
        if typed is None or not all(typed.path(each).exists() for each in (skill, suite or skill)):
            return []
        skill = str(as_named(Path(skill)))
        own = published_evals_of(typed.path(skill)) or typed.path(skill)
        if not suite or typed.path(suite).resolve() == own.resolve():
            return [skill]
        return [skill, suite]

    def from_here(self, path: str) -> Path | None:
        """Return a path that the report stored as seen from the working folder, if it is there."""
        found = near_cwd(self.typed.path(path)) if self.typed else Path(path)
        return found if found.exists() else None

    def read_a_case(self, case: str | None = None, purpose: str = "Read a case") -> Step | None:
        """Offer to show a case. The default is the one that teaches most."""
        report = self._report
        if not (report.run and report.controls and report.cases):
            return None
        case = case or _most_telling_case(report)
        # An id that a terminal would not show as it is cannot be copied. `show` then chooses.
        if case and case.isprintable():
            return Step(purpose, plain_command("show", report.run, case))
        return Step(purpose, plain_command("show", report.run))

    def whole_report(self) -> Step | None:
        purpose = "Tables and statistics"
        if self._report.run:
            return Step(purpose, plain_command("report", self._report.run).with_flag("--full"))
        return self.again(purpose, "--full")


def lacks_a_price(report: Report) -> bool:
    """Tell whether a budget stopped a run whose cost is unknown. It would stop a rerun as well."""
    return report.stop_kind == "budget" and report.spent is None


def what_is_kept(report: Report) -> str:
    """Say how a run that stopped can go on."""
    if lacks_a_price(report):
        return "Finished calls are cached."
    return "Finished calls are cached: the same command goes on from here."


def present(*steps: Step | None) -> list[Step]:
    return [step for step in steps if step]


def adding(step: Step | None, flag: str, value: Word | None = None) -> Step | None:
    """Return the step with one more flag."""
    return Step(step.purpose, step.command.with_flag(flag, value)) if step else None


def _invocation_of(report: Report) -> Invocation | None:
    running = current_invocation()
    if running and running.command != "report":
        return running
    typed = invocation_behind(Path(report.run)) if report.run else None
    if typed is None or not typed.path("").is_dir():
        return None
    return typed if all(typed.path(each).exists() for each in typed.arguments) else None


def _most_telling_case(report: Report) -> str | None:
    """The largest loss teaches most. Where no case fell, the largest gain stands in."""
    if not report.moved:
        return None
    losses = [move for move in report.moved if move.change <= 0]
    return max(losses or report.moved, key=lambda move: abs(move.change)).case

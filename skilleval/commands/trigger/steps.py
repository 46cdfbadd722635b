"""Make the commands that go with the advice of `trigger`."""

from skilleval.commands.trigger.drafting import drafting_command, names_one_skill
from skilleval.commands.trigger.queries import QUERIES_OF_EACH_KIND
from skilleval.commands.trigger.rates import NONE
from skilleval.commands.trigger.result import TriggerReport
from skilleval.render.blocks import Step
from skilleval.render.steps import Steps


def more_queries(
    steps: Steps, only_near_misses: bool = False, purpose: str = "To draft some"
) -> list[Step | None]:
    """Offer to draft queries, and to run again once they are in the suite."""
    if steps.typed and steps.typed.has("--sample"):
        return [steps.again("To run every case", without=["--sample"])]
    command = drafting_command(steps.typed, only_near_misses) if steps.typed else None
    drafting = Step(purpose, command) if command else None
    return [drafting, steps.again("Once they are in your suite")]


def improving(steps: Steps, report: TriggerReport) -> list[Step | None]:
    """Offer --improve on the same skill and suite, or the queries that it would need."""
    if not (steps.typed and names_one_skill(steps.typed) and report.subject == "skill"):
        return [steps.after_an_edit()]
    assert report.trigger is not None
    trials = {kind: sum(counts.values()) for kind, counts in report.trigger.confusion.items()}
    enough = QUERIES_OF_EACH_KIND * report.repeats
    if len(trials) < 2 or min(trials.values()) < enough:
        lacks_near_misses = trials.get(NONE, 0) < enough
        return more_queries(steps, lacks_near_misses, "--improve needs more cases. To draft some")
    others = ["--description", "--name", "--top-k", "--confirm"]
    return [steps.again("To have a model propose and test wordings", "--improve", without=others)]

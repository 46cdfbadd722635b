"""Does the model load the skill when it should, and only then?"""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from skilleval.commands.trigger.improve import Improving
from skilleval.commands.trigger.rates import analyse_triggering
from skilleval.commands.trigger.routing import routed, with_strangers_named
from skilleval.core.errors import InputError
from skilleval.core.headers import GivenHeaders
from skilleval.core.json_types import TriggerResult
from skilleval.core.model_spec import role_spec, tested_spec
from skilleval.core.options import as_list
from skilleval.core.plugins import AGENTS_AS_MODELS
from skilleval.core.records import replace
from skilleval.core.request_options import GivenBody
from skilleval.core.settings import Settings
from skilleval.core.text import listing
from skilleval.core.trials import Arm
from skilleval.experiment.arms import delivering, loadable
from skilleval.experiment.design import design
from skilleval.experiment.entry import entry, open_context
from skilleval.experiment.readable import readable_by
from skilleval.experiment.results import as_json
from skilleval.experiment.stages import Experiment
from skilleval.experiment.subject import Subject, load_subject


@entry
def trigger(
    skill: str | Path,
    suite: str | Path | None,
    settings: Settings,
    *,
    description: str | Sequence[str] | None = None,
    name: str | Sequence[str] | None = None,
    top_k: Sequence[int] = (),
    sample: int | None = None,
    confirm: bool = False,
    descriptions: Sequence[str] = (),
    names: Sequence[str] = (),
    improve: bool = False,
    write: bool = False,
    neighbours: str | Path | None = None,
    proposer_model: str | None = None,
    proposer_api_base: str | None = None,
    proposer_api_key_env: str | None = None,
    proposer_reasoning_effort: str | None = None,
    proposer_extra_body: GivenBody = None,
    proposer_header: GivenHeaders = None,
) -> TriggerResult:
    """Measure when the model loads the skill. The rates are under `trigger`.

    `descriptions` and `names` are other names for `description` and `name`.

    With `improve`, a model proposes descriptions, and what came of that is under `improve`. With
    `write` too, a description that is shown to be better is put into the skill's file.
    """
    other_descriptions = [*as_list(description), *descriptions]
    other_names = [*as_list(name), *names]
    proposer = role_spec("proposer", proposer_model, proposer_api_base, proposer_api_key_env)
    proposer = proposer.with_requests(
        proposer_reasoning_effort, proposer_extra_body, proposer_header
    )
    if improve and (other_descriptions or other_names or top_k or confirm):
        raise InputError(
            "--improve makes its own arms and its own test, so it does not go with --description, "
            "--name, --top-k or --confirm."
        )
    has_proposer = proposer != role_spec("proposer", None, None, None)
    if not improve and (write or neighbours or has_proposer):
        raise InputError("--write, --neighbours and the proposer's flags need --improve.")
    subject = load_subject(skill, suite, settings, scored=False).sampled(sample, settings.seed)
    context = open_context(settings)
    if not context.capabilities.reports_tool_calls:
        raise InputError(
            f"With --agent {context.model.program}, skilleval cannot see when a skill is loaded. "
            f"Use --agent {listing(AGENTS_AS_MODELS, last='or')}."
        )
    subject = with_strangers_named(readable_by(context, routed(subject)))
    if improve:
        proposer = replace(proposer, model=proposer.model or _default_proposer(settings))
        improving = Improving(context, subject, proposer, neighbours, write)
        return cast(TriggerResult, as_json(improving.run()))
    arms = _arms(subject, settings, other_descriptions, other_names, top_k)
    if subject.skill.kind == "instructions":
        text = "An agent always reads this file. This run offers it as if it were a skill."
        subject = subject.with_warning("offered_as_a_skill", text)
    pairs = [(arm.name, "skill") for arm in arms[1:]]
    manifest = design(context, subject, "trigger", arms, pairs, confirm)
    experiment = Experiment(context, subject, settings.out)
    report = experiment.conduct(
        lambda: experiment.run(manifest, analyser=analyse_triggering).report
    )
    return cast(TriggerResult, as_json(report))


def _default_proposer(settings: Settings) -> str:
    """Return the tested model, unless it is an agent that can only carry out trials."""
    tested = tested_spec(settings)
    if tested.agent and tested.agent not in AGENTS_AS_MODELS:
        raise InputError("Name the model that proposes descriptions, with --proposer-model.")
    return tested.name


def _arms(
    subject: Subject,
    settings: Settings,
    descriptions: Sequence[str],
    names: Sequence[str],
    top_k: Sequence[int],
) -> list[Arm]:
    """Offer the skill as it is, with each other description or name, and in each shorter list."""
    settings = replace(settings, delivery="offer")
    suite = subject.suite
    skills = [loadable(skill) for skill in subject.skill.each]
    if (descriptions or names) and len(skills) > 1:
        raise InputError("--description and --name vary one skill. Name that skill, not a folder.")
    if descriptions or names:
        # In a plugin, an agent would go on calling it by its folder's name.
        skills = [replace(skills[0], plugin=None)]
    if any(not 0 < most < len(skills) for most in top_k):
        raise InputError(f"--top-k must be from 1 to one less than the {len(skills)} skills given.")
    arms = [delivering("skill", skills, suite, settings)]
    for n, text in enumerate(descriptions, 1):
        variant = replace(skills[0], description=text)
        arms.append(delivering(f"description:{n}", [variant], suite, settings))
    for name in dict.fromkeys(names):
        arms.append(delivering(f"name:{name}", [replace(skills[0], name=name)], suite, settings))
    for most in sorted(set(top_k)):
        arms.append(delivering(f"top-{most}", skills, suite, settings, most))
    return arms

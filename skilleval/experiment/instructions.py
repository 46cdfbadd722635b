"""Give an instructions file to its own arm, and keep it from the others."""

from pathlib import Path, PurePosixPath

from skilleval.agents.profile import profile_of
from skilleval.core.errors import InputError, Notice, Problem
from skilleval.core.inputs import Skill, Suite
from skilleval.core.records import replace
from skilleval.core.settings import Settings
from skilleval.core.text import count, listing
from skilleval.core.trials import Loadable
from skilleval.inputs.front_matter import head_of
from skilleval.inputs.imports import expanded, own_text, reachable
from skilleval.runs.subject_copies import copies_among

# A shorter text may stand in a prompt by chance.
_TELLING_LENGTH = 80


def expands_imports(skill: Skill, settings: Settings) -> bool:
    """Tell whether the model is shown the imported files without asking for them.

    An agent that ignores imports gets an AGENTS.md as it is, since that is how it would be used.
    """
    profile = profile_of(settings.agent)
    if profile is None or not profile.instructions_file or profile.follows_imports:
        return True
    return PurePosixPath(skill.written_in).name.startswith("CLAUDE")


def as_file(skill: Skill, settings: Settings) -> Loadable:
    """Return the instructions as an agent finds them on disk."""
    if expands_imports(skill, settings):
        text = expanded(skill)
        files = {}
    else:
        text = own_text(skill)
        files = reachable(skill)
    text = head_of(skill.source) + text
    return Loadable(
        skill.name, skill.name, "", body=text, files=files, instructions=text, kind="instructions"
    )


def without_copies(skill: Skill, suite: Suite) -> tuple[Suite, list[Notice]]:
    """Take the file, and the Markdown that it imports, out of every case's files."""
    _check_prompts(skill, suite)
    texts = {Path(skill.path).name: skill.source}
    texts |= {name: text for name, text in skill.files.items() if _is_more_instructions(name)}
    versions = dict(suite.subject_texts)
    for name, text in texts.items():
        versions[name] = (*versions.get(name, ()), text)
    cases = []
    removed: dict[str, list[str]] = {}
    for case in suite.cases:
        copies = copies_among(case.files, versions)
        if copies:
            removed[case.id] = copies
        files = {name: text for name, text in case.files.items() if name not in copies}
        cases.append(replace(case, files=files))
    suite = replace(suite, cases=tuple(cases), subject_texts=versions)
    notices = []
    if removed:
        names = listing(sorted({name for names in removed.values() for name in names}))
        text = (
            f"No arm gets {names} among the files of {count(len(removed), 'case')}. Every arm "
            "would otherwise have the instructions under test, or others in their place."
        )
        notices.append(Notice("copies_removed", text))
    if kept := sorted({name for case in cases for name in case.files if name in skill.files}):
        text = f"It imports {listing(kept)}, which every arm also has among a case's files."
        notices.append(Notice("imports_in_cases", text))
    return suite, notices


def _is_more_instructions(name: str) -> bool:
    """Tell an import of more instructions from one of a file that a task may need."""
    path = PurePosixPath(name)
    return path.suffix in (".md", ".mdc") and path.stem.upper() != "README"


def _check_prompts(skill: Skill, suite: Suite) -> None:
    text = " ".join(own_text(skill).split())
    if len(text) < _TELLING_LENGTH:
        return
    prompts = {"The suite's `system`": suite.system}
    prompts |= {f"The input of case '{case.id}'": case.input for case in suite.cases}
    for where, prompt in prompts.items():
        if text in " ".join(prompt.split()):
            message = f"{where} holds all of {skill.path}, so the baselines would get it too."
            raise InputError(Problem(message, "Take it out of the suite.", suite.path))


def what_the_agent_misses(skill: Skill, settings: Settings) -> list[Notice]:
    """Name what the agent would not read of this file, here or in real use."""
    profile = profile_of(settings.agent)
    if profile is None or not profile.instructions_file:
        return []
    notices = []
    if skill.files and not expands_imports(skill, settings):
        text = (
            f"This agent does not follow imports, so its model sees {listing(list(skill.files))} "
            "only if it opens them in its folder."
        )
        notices.append(Notice("imports_not_followed", text))
    size = len(as_file(skill, settings).instructions.encode())
    limit = profile.instructions_limit
    if limit and size > limit:
        text = f"This agent reads only the first {limit:,} of the file's {size:,} bytes."
        notices.append(Notice("instructions_cut", f"{text} The rest is untested."))
    return notices

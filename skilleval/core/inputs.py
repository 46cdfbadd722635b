"""What users write: skills and suites."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from skilleval.core.calls import Message
from skilleval.core.mcp import McpServer
from skilleval.core.mocks import MockTool, combined
from skilleval.core.records import replace

# This prefix marks the name of a skill's file, where it stands among the sections.
FILE = "file:"
STRATA = ("typical", "edge", "adversarial", "irrelevant")
# A conversation with a simulated user ends after so many turns, unless `max_turns` is given.
USUAL_MAX_TURNS = 8

# An instructions file is an AGENTS.md or a CLAUDE.md. Commands and subagents are parts of a plugin.
SkillKind = Literal["skill", "instructions", "plugin", "command", "subagent"]


def noun_for(kind: SkillKind) -> str:
    """Return the word for a subject in a sentence such as "Keep the skill as it is"."""
    return "file" if kind == "instructions" else kind


@dataclass(frozen=True)
class Membership:
    """This tells where a skill, a command or a subagent lies in its plugin."""

    # The plugin's name.
    name: str
    # The part's own file, from the plugin's folder.
    path: str
    # The part's name, as it follows the plugin's in /plugin:name.
    own_name: str = ""
    # The manifest's `skills`, `commands` and `agents`, where it has them.
    places: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    name: str
    # The text as the model sees it, with its heading.
    text: str
    # Lines [first, last) from 0, in the source file or in its `instructions` text.
    span: tuple[int, int]
    # Heading level; 0 for text before the first heading.
    level: int = 2

    @property
    def is_example(self) -> bool:
        return "example" in self.name.lower()


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    sections: tuple[Section, ...]
    # Where the sections stand: under one of two YAML keys, or in Markdown. A pack has `members`.
    layout: Literal["sections", "instructions", "markdown", "pack"]
    path: str
    source: str
    # Over everything that can change an answer; comments and layout are left out.
    hash: str
    executor: Mapping[str, Any] | None = None
    # These three steer the choice among several skills.
    examples: tuple[str, ...] = ()
    priority: float = 0.0
    group: str | None = None
    # The hashes of the other files in a SKILL.md folder, but for its evals.
    file_hashes: Mapping[str, str] = field(default_factory=dict)
    # Those of them that are text, which the model may read.
    files: Mapping[str, str] = field(default_factory=dict)
    members: tuple["Skill", ...] = ()
    # For real agents: the binary files, and the other keys of the front matter.
    assets: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    kind: SkillKind = "skill"
    plugin: Membership | None = None
    # These parts of a plugin, such as "its hooks", are in no trial.
    left_out: tuple[str, ...] = ()
    # The hashes of those parts' files, so that a gate sees when they change.
    untested_files: Mapping[str, str] = field(default_factory=dict)
    # An instructions file has its imports as `files`. Its text stands in the file of this name,
    # which is another than its own if it only links to that one or imports it.
    written_in: str = ""

    @property
    def each(self) -> tuple["Skill", ...]:
        """Return the skills of a pack, or else this one."""
        return self.members or (self,)

    def with_subsections(self, index: int) -> tuple[Section, ...]:
        """Return a section, and those under its heading."""
        head = self.sections[index]
        end = index + 1
        while end < len(self.sections) and 0 < head.level < self.sections[end].level:
            end += 1
        return self.sections[index:end]


@dataclass(frozen=True)
class MetricSpec:
    name: str
    type: str
    weight: float = 1.0
    # The strata that it applies to; empty means all.
    strata: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    # It scores this turn of a conversation, counted from 1, in place of the end.
    turn: int | None = None

    @property
    def turns_checked(self) -> list[int]:
        """List the turns that it, or any of its assertions, is tied to."""
        if self.turn:
            return [self.turn]
        items = self.options["items"] if self.type == "assertions" else ()
        return [item["turn"] for item in items if "turn" in item]


def graded_together(items: Sequence[Mapping[str, Any]]) -> list[dict[int, Mapping[str, Any]]]:
    """Group the assertions that read the same turn after the same transform, with their places."""
    groups: dict[tuple[Any, str], dict[int, Mapping[str, Any]]] = {}
    for place, item in enumerate(items):
        groups.setdefault((item.get("turn"), repr(item.get("transform"))), {})[place] = item
    return list(groups.values())


@dataclass(frozen=True)
class SetupCommand:
    """A line or a script of bash that prepares a case's files before its trials."""

    command: str
    seconds: int = 60
    # These are the suite's scripts that it runs. It alone gets them.
    scripts: Mapping[str, str] = field(default_factory=dict)
    # These two say where it stands, for errors. Moving a command changes no hash.
    path: str = field(default="", compare=False, metadata={"hashed": False})
    line: int | None = field(default=None, compare=False, metadata={"hashed": False})


@dataclass(frozen=True)
class Case:
    id: str
    input: str
    # Text, a list or a mapping; None where the case has none.
    expected: Any = None
    stratum: str = "typical"
    tags: tuple[str, ...] = ()
    group: str | None = None
    # The case's own metrics, which replace the suite's.
    metrics: tuple[MetricSpec, ...] | None = None
    # This maps a file's name to its content, as in core.contents.
    files: Mapping[str, str] = field(default_factory=dict)
    critical: bool = False
    should_trigger: bool | None = None
    expected_skill: str | None = None
    # Whether `init --draft` wrote it, and nobody has reviewed it yet.
    drafted: bool = False
    # Keys of a published case that mean nothing to us.
    extra: Mapping[str, Any] = field(default_factory=dict)
    # Checks that we cannot run or that lack their context, and files that are missing.
    unchecked: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    # The case's own mocked tools, which build on the suite's.
    tools: tuple[MockTool, ...] = ()
    # The suite's commands, and then its own. In a trial, `files` is as they left it.
    setup: tuple[SetupCommand, ...] = ()
    # These messages stand before `input`, and the user sends `turns` after it, one for each answer.
    history: tuple[Message, ...] = ()
    turns: tuple[str, ...] = ()
    # The private brief of a simulated user, who takes over after `turns`.
    user: str | None = None
    max_turns: int | None = None
    # Its images and PDFs are attached even where they also lie in a working folder.
    attach_files: bool = False
    # In a suite that several skills share, it is run only on those with these names.
    for_skills: tuple[str, ...] = ()

    @property
    def is_conversation(self) -> bool:
        """Tell whether the user may speak again after the first answer."""
        return bool(self.turns) or self.user is not None

    @property
    def talk(self) -> tuple[str, ...]:
        """Return the words that the case has besides its input. Copies of a case share them."""
        earlier = (message.content for message in self.history)
        return (*earlier, *self.turns, *filter(None, [self.user]))

    @property
    def most_turns(self) -> int:
        """Return how many messages the user may send, with `input` as the first."""
        if self.user is None:
            return 1 + len(self.turns)
        return self.max_turns or USUAL_MAX_TURNS

    @property
    def triggers(self) -> bool:
        """Tell whether the skill should be loaded for this case."""
        if self.should_trigger is not None:
            return self.should_trigger
        return self.stratum != "irrelevant"

    @property
    def unit(self) -> str:
        """Name what counts as one observation. The prefixes keep a group apart from a like id."""
        return f"group:{self.group}" if self.group else f"case:{self.id}"


@dataclass(frozen=True)
class EnvironmentSpec:
    """The environment that a suite names."""

    # A built-in name, `file.py:Class` or `package.module:Class`.
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    # For `file.py:Class`, that file and its text. Else the suite's path.
    path: str = ""
    source: str = ""
    line: int | None = None


@dataclass(frozen=True)
class Suite:
    name: str
    version: str
    cases: tuple[Case, ...]
    metrics: tuple[MetricSpec, ...] = ()
    system: str = ""
    generic: str | None = None
    path: str = ""
    hash: str = ""
    # Whether trials get a folder, with shell and file tools.
    workspace: bool = False
    environment: EnvironmentSpec | None = None
    max_steps: int | None = None
    # For published evals, the names of the skill that `should_trigger` speaks of.
    written_for: tuple[str, ...] = ()
    # For the evals of a pack, the hashes of the suites that were joined.
    joined_from: tuple[str, ...] = ()
    # The mocked tools of every case.
    tools: tuple[MockTool, ...] = ()
    # Every case's `setup` begins with these.
    setup: tuple[SetupCommand, ...] = ()
    # It is the default of each case with a simulated user, and is hashed with those cases.
    max_turns: int | None = None
    # Every arm gets the tools of these.
    mcp_servers: tuple[McpServer, ...] = ()
    # It is the default of each case, and is hashed with the cases.
    attach_files: bool = False
    # Where an instructions file is under test, no case's files may hold a copy of it. This maps
    # its name, and those of its imports, to the text of each version in the run.
    subject_texts: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict, metadata={"hashed": False}
    )
    # So many of its cases cannot be run, and are not among `cases`.
    skipped: int = field(default=0, metadata={"hashed": False})

    def keeping(self, cases: Sequence[Case]) -> "Suite":
        """Return the suite with only these of its cases, and count the others as skipped."""
        skipped = self.skipped + len(self.cases) - len(cases)
        return replace(self, cases=tuple(cases), skipped=skipped)

    @property
    def units(self) -> int:
        return len({case.unit for case in self.cases})

    @property
    def has_mocks(self) -> bool:
        return bool(self.tools) or any(case.tools for case in self.cases)

    def tools_of(self, case: Case) -> tuple[MockTool, ...]:
        if not (self.tools or case.tools):
            return ()
        return combined(self.tools, case.tools, case.id)

    def metrics_of(self, case: Case) -> tuple[MetricSpec, ...]:
        specs = self.metrics if case.metrics is None else case.metrics
        return tuple(spec for spec in specs if not spec.strata or case.stratum in spec.strata)

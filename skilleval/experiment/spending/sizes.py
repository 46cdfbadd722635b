"""Measure the text of arms and cases, in rough tokens."""

from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from msgspec import Struct

from skilleval.core.attachments import attachment_of, attachments_in
from skilleval.core.calls import Request
from skilleval.core.contents import is_binary, plain_files
from skilleval.core.inputs import Case, MetricSpec, Suite, graded_together
from skilleval.core.mcp import McpServer
from skilleval.core.records import replace
from skilleval.core.text import rough_tokens
from skilleval.core.trials import Arm
from skilleval.core.values import as_text, digest
from skilleval.scoring.scorer import Scorer
from skilleval.tools.mcp.servers import McpServers

# All of an arm is in its prompt, or it also has files or tools, or its skills must first be loaded.
ArmKind = Literal["prompt", "tools", "offer"]

# The metrics of these types ask the judge in a known way, and run none of the user's code.
JUDGED_TYPES = ("assertions", "rubric")
# So many tokens frame a message, describe a tool, instruct the judge, and frame an item to grade.
_MESSAGE = 4
_TOOL = 60
_INSTRUCTIONS = 230
_ITEM = 8
# An MCP server that has never run is taken to have so many tools, each of so many tokens.
_USUAL_SERVER_TOOLS = 20
_SERVER_TOOL = 150
# A rubric has four criteria by default. The same is assumed of a user's own judged metric.
_USUAL_ITEMS = ("It does all that the task asks, and correctly.",) * 4


class ArmSize(Struct, frozen=True):
    # Two arms with the same content have the same hash, whatever their names.
    hash: str
    kind: ArmKind
    # This is sent in every call: the system prompt, and the descriptions of the tools.
    prompt: int
    # This is the text of a skill that is on offer.
    body: int
    # Each file is named as skill/path.
    files: Mapping[str, int]
    has_executor: bool

    def of_file(self, name: str) -> float:
        """Return the size of a file. An average file stands in for one that the arm lacks."""
        if name in self.files:
            return self.files[name]
        return fmean(self.files.values()) if self.files else 0


class CaseSize(Struct, frozen=True):
    hash: str
    question: int
    # The judge grades each answer in so many calls, which hold so many items in all.
    gradings: int
    items: int
    # This is all that those calls send, apart from the answer.
    judge_prompt: int
    # This hash changes with whatever the judge is asked about an answer.
    criteria: str
    has_own_judged_metric: bool
    has_mocks: bool = False
    # A conversation takes so many turns. Only with a simulated user do the two differ.
    least_turns: int = 1
    most_turns: int = 1
    # The simulated user is sent so much of the case in each call.
    user_prompt: int = 0


def size_of_request(request: Request) -> int:
    text = sum(rough_tokens(message.content) + _MESSAGE for message in request.messages)
    return text + request.attached_tokens


def _attached_tokens(case: Case) -> int:
    """Return what a case's files add to the prompt where they also lie in a folder."""
    if not case.attach_files:
        return 0
    return sum(file.tokens for file in attachments_in(case.files))


class Sizes:
    """Measures each arm and case once."""

    def __init__(
        self, suite: Suite, scorer: Scorer, has_own_workspace: bool, servers: McpServers
    ) -> None:
        self._suite = suite
        self._server_tools = sum(_size_of_server(each, servers) for each in suite.mcp_servers)
        self._scorer = scorer
        self._shows_files = not (suite.workspace or has_own_workspace)
        # Each arm is kept with its size, so that its id cannot pass to another.
        self._arms: dict[int, tuple[Arm, ArmSize]] = {}
        self._cases: dict[str, CaseSize] = {}

    def of_arm(self, arm: Arm) -> ArmSize:
        if id(arm) not in self._arms:
            self._arms[id(arm)] = (arm, _measure_arm(arm))
        return self._arms[id(arm)][1]

    def of_case(self, case: Case) -> CaseSize:
        if case.id not in self._cases:
            self._cases[case.id] = self._measure_case(case)
        return self._cases[case.id]

    def _measure_case(self, case: Case) -> CaseSize:
        # Scripted turns count as if they were there from the start.
        task = rough_tokens(case.input)
        task += sum(rough_tokens(text) + _MESSAGE for text in case.talk if text != case.user)
        files = sum(
            self._size_of_file(case, name, text) for name, text in plain_files(case.files).items()
        )
        mocks = self._suite.tools_of(case)
        tools = sum(rough_tokens(as_text([m.name, m.description, m.parameters])) for m in mocks)
        reference = "" if case.expected is None else as_text(case.expected)
        lists = self._items_to_grade(case)
        items = [item for each in lists.values() for item in each]
        in_every_grading = _INSTRUCTIONS + task + files + rough_tokens(reference)
        in_items = sum(rough_tokens(item) + _ITEM for item in items)
        types = {spec.type for spec in self._suite.metrics_of(case) if spec.name in lists}
        gradings = sum(
            _gradings(spec) for spec in self._suite.metrics_of(case) if spec.name in lists
        )
        return CaseSize(
            hash=digest(case.id, case.input, *case.talk, case.files, *case.setup, *mocks)[:12],
            question=task
            + tools
            + self._server_tools
            + _MESSAGE
            + (files if self._shows_files else _attached_tokens(case)),
            least_turns=1 + len(case.turns),
            most_turns=case.most_turns,
            user_prompt=task + rough_tokens(case.user or ""),
            gradings=gradings,
            items=len(items),
            judge_prompt=gradings * in_every_grading + in_items,
            criteria=digest(reference, items)[:12],
            has_own_judged_metric=not types.issubset(JUDGED_TYPES),
            has_mocks=bool(mocks),
        )

    def _size_of_file(self, case: Case, name: str, text: str) -> int:
        """Of a binary file that lies in a folder, the judge is told only the name and the size."""
        is_attached = self._shows_files or case.attach_files
        if is_attached and (attachment := attachment_of(name, text)):
            return attachment.tokens
        return _ITEM if is_binary(text) else rough_tokens(text)

    def _items_to_grade(self, case: Case) -> dict[str, list[str]]:
        """Return what each judged metric asks the judge about a case, by the metric's name."""
        lists = {}
        for spec in self._suite.metrics_of(case):
            metric = self._scorer.metric(spec)
            if not (metric.needs_judge and metric.applies(case)):
                continue
            if spec.type == "assertions":
                items = spec.options["items"]
                lists[spec.name] = [item["text"] for item in items if "check" not in item]
            elif spec.type == "rubric" and "criteria" in spec.options:
                lists[spec.name] = [each["text"] for each in spec.options["criteria"].values()]
            else:
                lists[spec.name] = list(_USUAL_ITEMS)
        return lists


def _gradings(spec: MetricSpec) -> int:
    """Count a judged metric's calls. Assertions on each turn and transform are graded apart."""
    if spec.type != "assertions":
        return 1
    return len(graded_together([item for item in spec.options["items"] if "check" not in item]))


def _size_of_server(server: McpServer, servers: McpServers) -> int:
    """Measure the descriptions of a server's tools, or guess at them if it has never run."""
    listing = servers.listing(server)
    if listing is None:
        return _SERVER_TOOL * (len(server.tools) or _USUAL_SERVER_TOOLS)
    texts = (as_text([tool.name, tool.description, tool.parameters]) for tool in listing.tools)
    return sum(map(rough_tokens, texts))


def _measure_arm(arm: Arm) -> ArmSize:
    files = {
        f"{skill.id}/{path}": rough_tokens(text)
        for skill in arm.skills
        for path, text in skill.files.items()
    }
    executors = sum(bool(skill.executor) for skill in arm.skills)
    bodies = [rough_tokens(skill.body) for skill in arm.skills if skill.body]
    kind: ArmKind = "tools" if arm.skills else "prompt"
    body = 0
    if bodies and arm.delivery == "offer":
        kind = "offer"
        body = round(fmean(bodies))
    prompt = _TOOL * (executors + bool(files) + bool(body))
    if arm.prompt:
        prompt += rough_tokens(arm.prompt) + _MESSAGE
    content = digest(replace(arm, name="", salt=""))[:12]
    return ArmSize(content, kind, prompt, body, files, has_executor=executors > 0)

"""Fuzz our own parsers with atheris, which is installed apart. Any error but ours is a finding.

python benchmarks/fuzz.py TARGET SECONDS
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["skilleval"]):
    from skilleval.agents.harness import MalformedCall, call_in_prose, read_call
    from skilleval.cache.codec import encode
    from skilleval.cache.exports import entries_in
    from skilleval.commands.check.command import check
    from skilleval.commands.evolve.edits import EditRefused, apply_edit
    from skilleval.commands.evolve.result import Edit
    from skilleval.core.calls import Reply, Tool, ToolCall, Usage
    from skilleval.core.errors import SkillevalError
    from skilleval.core.reasoning import without_reasoning
    from skilleval.core.settings import Settings
    from skilleval.environments.bfcl import _written, calls_in
    from skilleval.inputs.config import load_defaults
    from skilleval.inputs.deltas_table import read_deltas
    from skilleval.inputs.findings import Findings
    from skilleval.inputs.matrix import load_layout
    from skilleval.inputs.skill import parse_skill
    from skilleval.inputs.trials_table import read_trials
    from skilleval.models.facts import Facts
    from skilleval.models.text_tools import with_calls
    from skilleval.models.wire import Answered, reply_of
    from skilleval.scoring.find_json import json_values

FOLDER = Path(tempfile.mkdtemp())
TOOL = Tool(
    "add", "", {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
)
SKILL = """name: s
sections:
  a: One.
  b: |
    Two.
executor: {type: python, function: 'def run(a: int): 1'}"""
MARKDOWN = "---\nname: s\ndescription: a: b\n---\n## a\nOne.\n```\n# no\n```\n## b\nTwo."
SUITE = """name: s
environment: {name: chests}
metrics:
  a: {type: regex, pattern: x}
  b: {type: file, path: "**/x"}
  c: {type: verifier, command: a b}
cases:
- {id: 1, input: a from the b, expected: {x: 1}, assertions: [a, {type: equals, value: b}]}"""
EVALS = '{"evals": [{"id": 1, "prompt": "q", "files": [], "assertions": [{"text": "a"}]}]}'
OPERATIONS = ("append", "insert", "replace", "delete")
REPLY = {
    "content": "<think>a</think>b",
    "tool_calls": [{"function": {"name": "a", "arguments": "{}"}}],
}


def file(name, read=lambda path: encode(check(path))):
    """Return a target that writes its input to a file of this name, and reads that."""

    def target(data):
        path = FOLDER / name
        path.write_bytes(data)
        read(path)

    return target


def answer(data):
    text = data.decode(errors="replace")
    without_reasoning(text)
    list(json_values(text))
    with_calls(Reply(text, "stop", Usage(), 0))
    call_in_prose(text, [TOOL])
    with suppress(MalformedCall):
        read_call(ToolCall("1", "ad", text), {"add": TOOL}, True)
    for call in calls_in(text) or ():
        with suppress(ValueError):
            _written(call, ["f"])


def reply(data):
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        return
    encode(reply_of(Answered(body), Facts(), 0, ()))


def edit(data):
    fields = data.decode(errors="replace").replace("\0", "").split("|")
    choice, section, old, text, *_ = [*fields, "", "", ""]
    operation = OPERATIONS[len(choice) % len(OPERATIONS)]
    for name, source in (("s.yaml", SKILL), ("s.md", MARKDOWN)):
        skill = parse_skill(source, Findings(Path(name)))
        with suppress(EditRefused):
            new = apply_edit(skill, Edit(operation, section, old, text))
            again = parse_skill(new.source, Findings(Path(name)))
            assert (again.sections, again.executor) == (new.sections, skill.executor)


# A parser's forms: how to feed it, and a sample to start from.
TARGETS = {
    "skill": [(file("skill.yaml"), SKILL), (file("SKILL.md"), MARKDOWN)],
    "suite": [(file("suite.yaml"), SUITE), (file("evals.json"), EVALS)],
    "tables": [
        (file("cases.csv"), 'id,input,expected,tags\n1,"a b",c,"x,y"\n'),
        (
            file("t.csv", lambda p: read_trials(Findings(p))),
            "case;arm;score;cost\n1;bare;0,5;1.200\n",
        ),
        (
            file("d.csv", lambda p: read_deltas(Findings(p))),
            "domain,target,extractor,delta\na,b,c,-1.5\n",
        ),
    ],
    "others": [
        (
            file("m.yaml", lambda p: load_layout(Findings(p))),
            "skill: .\ndomains: {a: {suite: .}}\ntargets: [a, {model: b}]",
        ),
        (
            file("skilleval.toml", lambda p: Settings(**load_defaults(p.parent))),
            'model = "a"\nmax-cost = 2\nout = "x"',
        ),
        (
            file("e.jsonl", lambda p: list(entries_in(p))),
            '{"skilleval_cache": 1}\n{"key": "a", "value": [1]}\n',
        ),
    ],
    "answers": [
        (answer, '<think>a</think>CALL add {"a": 1}'),
        (answer, "[f(a=1, b='x')]"),
        (answer, '{"name": "add", "arguments": {"a": "1"}}'),
    ],
    "replies": [
        (reply, json.dumps({"choices": [{"message": REPLY}], "usage": {"prompt_tokens": 5}}))
    ],
    "edits": [(edit, "|a||New."), (edit, "xx|b|Two|# New: x")],
}


def main(name, seconds):
    forms = TARGETS[name]
    corpus = Path(tempfile.mkdtemp())
    for n, (_, sample) in enumerate(forms):
        (corpus / str(n)).write_bytes(bytes([n]) + sample.encode())

    def one(data):
        if not data:
            return
        # The first byte chooses the form.
        target, _ = forms[data[0] % len(forms)]
        with suppress(SkillevalError):
            target(data[1:])

    flags = [
        f"-max_total_time={seconds}",
        "-max_len=600",
        "-timeout=20",
        f"-artifact_prefix={corpus}/",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *flags], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

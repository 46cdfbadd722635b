"""Fuzz our own parsers with atheris, which is installed apart. Any error but ours is a finding.

python benchmarks/fuzz.py TARGET SECONDS

Most inputs are a valid sample with some values changed. It prints the first input that fails at
each place in the code, and goes on. An input that takes too long or too much memory fails too.
"""

import json
import random
import resource
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

import atheris
from mutations import Mutator

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from reader_samples import files_of, write_sample

with atheris.instrument_imports(include=["skilleval"]):
    from skilleval.agents.harness import MalformedCall, call_in_prose, read_call
    from skilleval.analysis.measurement import Measurement
    from skilleval.cache.codec import Unreadable, decode, encode
    from skilleval.cache.exports import entries_in
    from skilleval.commands.check.command import check
    from skilleval.commands.convert.command import convert
    from skilleval.commands.evolve.edits import EditRefused, apply_edit
    from skilleval.commands.evolve.result import Edit
    from skilleval.commands.init.transcripts_choice import choose
    from skilleval.commands.init.transcripts_excerpts import excerpts_of
    from skilleval.commands.init.transcripts_secrets import Secrets
    from skilleval.core.attachments import attachment_of
    from skilleval.core.calls import Reply, Tool, ToolCall, Usage
    from skilleval.core.contents import pack
    from skilleval.core.errors import SkillevalError
    from skilleval.core.patterns import search
    from skilleval.core.reasoning import without_reasoning
    from skilleval.core.settings import Settings
    from skilleval.environments.bfcl import _written, calls_in
    from skilleval.experiment.skill_history import Entry
    from skilleval.inputs.config import load_defaults
    from skilleval.inputs.deltas_table import read_deltas
    from skilleval.inputs.dialects import Untranslatable, dotnet, globs, go, javascript
    from skilleval.inputs.findings import Findings
    from skilleval.inputs.harbor.groups import read_harbor
    from skilleval.inputs.harbor.jobs import Source
    from skilleval.inputs.matrix import load_layout
    from skilleval.inputs.plugin import load_plugin
    from skilleval.inputs.skill import parse_skill
    from skilleval.inputs.transcripts.logs import read_logs
    from skilleval.inputs.trials_table import read_trials
    from skilleval.models.facts import Facts
    from skilleval.models.programs.acp.reading import reading_of, turn_in
    from skilleval.models.programs.process import Ended
    from skilleval.models.text_tools import with_calls
    from skilleval.models.wire import Answered, reply_of
    from skilleval.scoring.find_json import json_values

FOLDER = Path(tempfile.mkdtemp())
HISTORY = Path(__file__).parent.parent / "tests/data/format1/history/run.jsonl"
LOGS = Path(__file__).parent.parent / "tests/data/transcripts"
MOST_SECONDS = 10
MOST_MEMORY = 2_000_000_000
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
SUITES = [
    "native",
    "evals",
    "plugin_eval",
    "tessl",
    "waza",
    "waza_table",
    "dotnet",
    "vally",
    "promptfoo",
]
NOTES = "---\nname: release-notes\ndescription: Write release notes.\n---\nBe brief."
CHAT = [
    {"role": "user", "content": "Release notes? DB_PASSWORD=abc123 <system-reminder>a"},
    {"role": "assistant", "tool_calls": [{"function": {"name": "Skill", "arguments": "{}"}}]},
    {"from": "human", "value": "No, the token is 'x1y2z3' at https://a:b@localhost"},
]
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


def project(name, read=lambda path: encode(check(path))):
    """Return a form for each file of a sample project, which replaces that file and reads all."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    top = write_sample(name, folder)

    def form(path, sample):
        def target(data):
            path.write_bytes(data)
            try:
                read(top)
            finally:
                path.write_text(sample, encoding="utf-8")

        return target, sample

    return [form(folder / path, sample) for path, sample in files_of(name).items()]


def converted(path):
    shutil.rmtree(FOLDER / "converted", ignore_errors=True)
    encode(convert(path, FOLDER / "converted/suite.yaml"))


def harbor(path):
    for group in read_harbor([Source(path)], Findings(path), (), None).values():
        encode(group.trials)


def pattern(translate):
    def target(data):
        with suppress(Untranslatable):
            search(translate(data.decode(errors="replace")), "A sample/of text.md")

    return target


def turn(data):
    # The caller reports these three as events that cannot be read.
    with suppress(AttributeError, LookupError, TypeError):
        reading = reading_of(turn_in(Ended(0, data.decode(errors="replace"), "", None)))
        encode(reading.usage)


def stored(kind):
    def target(data):
        with suppress(*Unreadable):
            encode(decode(data, kind))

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


def log(path):
    """Read a log as far as the excerpts that would be sent."""
    skill = parse_skill(NOTES, Findings(Path("release-notes.md")))
    moments = choose(read_logs(path).conversations, skill).moments
    encode(excerpts_of(moments, 3, (), Secrets()).moments)


def messages_of(name):
    """Return the lines of a recorded log that hold messages, which keeps the sample short."""
    lines = (LOGS / name).read_text().splitlines()
    wanted = ('"role": "user"', '"role": "assistant"', '"function_call"')
    kept = [line for line in lines if any(each in line for each in wanted) and "blob" not in line]
    return "\n".join(kept[:6])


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
    **{name: project(name) for name in SUITES},
    "convert": [form for name in SUITES for form in project(name, converted)],
    "subjects": [
        *project("plugin", lambda path: encode(load_plugin(Findings(path)))),
        *project("instructions"),
    ],
    "harbor": project("harbor", harbor),
    "patterns": [
        (pattern(javascript.to_python), r"(?<a>[^\d-z]{1,3})+?\k<a>|(?<!\u00e9)\b$"),
        (pattern(go.to_python), r"(?i)(?P<a>[[:alpha:]\d]{1,3})+?|\Qa.b\E\pL\x{e9}$"),
        (pattern(dotnet.to_python), r"(?x)(?<a>[a-z-[aeiou]]{1,3})+? \k<a>|\p{Lu}\Z # b"),
        (pattern(globs.from_picomatch), "src/**/[a-c]?*.{md,txt}"),
        (pattern(globs.from_dotnet), r"src\**\*.md"),
    ],
    "transcripts": [
        (file("log.jsonl", log), sample)
        for sample in (
            *map(messages_of, ("claude-code/2.jsonl", "claude-code/3.jsonl")),
            *map(messages_of, ("codex/1.jsonl", "codex/2.jsonl")),
            json.dumps({"messages": CHAT}),
            "\n".join(map(json.dumps, CHAT)),
        )
    ],
    "acp": [(turn, files_of("acp")["turn.jsonl"])],
    "stored": [
        *zip([stored(Entry), stored(Measurement)], HISTORY.read_text().splitlines(), strict=True),
        (lambda data: attachment_of("a", pack(data)), files_of("native")["label.pdf"]),
    ],
}


class TooSlow(BaseException):
    """An input has used up its time. No handler in skilleval may catch this."""


def stop(*_):
    raise TooSlow


def report(error, data, places):
    """Print a failure, unless one came from the same line of skilleval before."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "/skilleval/" in frame.filename] or frames
    place = (type(error), ours[-1].filename, ours[-1].lineno)
    if place not in places:
        places.add(place)
        trace = "".join(traceback.format_list(ours[-4:]))
        print(f"FINDING {error!r:.200}\n{trace}  with {data!r}", flush=True)


def main(name, seconds):
    forms = TARGETS[name]
    mutator = Mutator([sample for _, sample in forms])
    corpus = Path(tempfile.mkdtemp(dir=FOLDER))
    for n, (_, sample) in enumerate(forms):
        (corpus / str(n)).write_bytes(bytes([n]) + sample.encode())
    places = set()

    def one(data):
        if not data:
            return
        # The first byte chooses the form.
        target, _ = forms[data[0] % len(forms)]
        signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
        try:
            with suppress(SkillevalError):
                target(data[1:])
        except (Exception, TooSlow) as error:
            report(error, data, places)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def mutate(data, most, seed):
        chance = random.Random(seed)
        changed = None
        if chance.random() < 0.8:
            changed = mutator.mutated(data[1:].decode(errors="replace"), chance)
        return data[:1] + (changed or atheris.Mutate(data[1:], most - 1))[: most - 1]

    signal.signal(signal.SIGVTALRM, stop)
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    flags = [f"-max_total_time={seconds}", "-max_len=9000", f"-artifact_prefix={corpus}/"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])

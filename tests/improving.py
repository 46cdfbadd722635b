"""A repository of skills, a scripted model that chooses by keywords, and a scripted proposer."""

import json
import re

from libraries import listed, loads

SKILL = "skills/sheets/SKILL.md"
ORIGINAL = "Works with spreadsheets."
BETTER = "Works with spreadsheets and workbooks."
SOURCE = f"---\nname: sheets\ndescription: {ORIGINAL}\nlicense: MIT\n---\n## Rule\nKeep formulas.\n"


def queries_about(topic, number, **keys):
    return [{"query": f"Please see to my {topic} {n}", **keys} for n in range(number)]


def write_queries(project, skill, queries):
    evals = [{"id": n, "prompt": each["query"]} | each for n, each in enumerate(queries)]
    for each in evals:
        del each["query"]
        each.setdefault("should_trigger", True)
    project.write(f"skills/{skill}/evals/evals.json", json.dumps({"evals": evals}))


def repository(project, missed=14, unwanted=6):
    """The original misses every query about workbooks. The neighbour takes those about slides."""
    (project.folder / ".git").mkdir(exist_ok=True)
    project.write(SKILL, SOURCE)
    queries = queries_about("workbooks", missed)
    queries += queries_about("gardens", unwanted, should_trigger=False)
    write_queries(project, "sheets", queries)
    neighbour = "---\nname: decks\ndescription: Makes slides.\n---\nKeep it short.\n"
    project.write("skills/decks/SKILL.md", neighbour)
    write_queries(project, "decks", queries_about("slides", 3))
    # Every project starts with a skill in this file, which would be another neighbour.
    project.write("skill.yaml", "")


def by_keyword(call):
    """Names the last skill whose description has the query's topic, alone or with its number."""
    *_, topic, number = call.user.split()
    for name, description in reversed(listed(call).items()):
        words = re.findall(r"[\w-]+", description)
        if topic in words or f"{topic}-{number}" in words:
            return name
    return None


def proposing(project, *descriptions, choose=by_keyword):
    """A description may be a function of the document that the proposer is given."""
    tested = loads(choose)

    def script(call):
        if call.tools:
            return tested(call)
        texts = [each(call.document) if callable(each) else each for each in descriptions]
        return json.dumps({"descriptions": texts})

    project.server.script = script


def keywords_of(queries):
    """Returns words that fit just these queries."""
    return " ".join("-".join(query.split()[-2:]) for query in queries)


def proposer_calls(project):
    return [call for call in project.server.calls if not call.tools]


def arguments(project, *flags, skill="skills/sheets"):
    return ("trigger", skill, *project.model, "--improve", "--repeats", 1, *flags)


def improve(project, *flags, as_json=True, skill="skills/sheets"):
    return project.run(*arguments(project, *flags, skill=skill), as_json=as_json)

"""A git repository of SKILL.md folders, and a change that guts one of them."""

import json
import subprocess

from server import MARK, calls

GUTTED = "Guess."
SAYS_YES = [{"type": "equals", "value": "yes"}]


def git(*arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("init", "-b", "main")
    git("add", "-A")
    git("commit", "-m", "state")


def propose():
    """Commit the work tree on a branch, as a pull request has it."""
    git("checkout", "-b", "change")
    git("add", "-A")
    git("commit", "-m", "change")


def outcome(result):
    return result.code, result.json["gate"]["status"]


def reasons(result):
    return " ".join(result.json["gate"]["reasons"])


def statuses(result):
    return {each["skill"]["name"]: each["gate"]["status"] for each in result.json["skills"]}


def write_skill(project, folder, body=f"Follow the {MARK}.", name="parcels"):
    """The scripted model says yes for as long as the skill holds the mark."""
    project.server.script = lambda call: "yes" if call.skilled else "no"
    head = f"---\nname: {name}\ndescription: Routes parcels.\n---\n"
    project.write(f"{folder}/SKILL.md", f"{head}{body}\n")


def write_evals(project, file, size=8, assertions=SAYS_YES):
    evals = [{"id": n, "prompt": f"parcel {n}", "assertions": assertions} for n in range(size)]
    project.write(file, json.dumps({"evals": evals}))


def run_gate(project, *arguments, against="main", as_json=True):
    flags = ["--against", against, *project.model, "--repeats", 1]
    if as_json:
        flags.append("--json")
    return project.run("gate", *flags, *arguments)


def with_unreadable_files(project, body):
    write_skill(project, "parcels", body)
    write_evals(project, "parcels/evals/evals.json", 80)
    project.write("parcels/references/guide.md", "The rules.")
    project.server.script = lambda call: (
        calls("read_skill_file", name="parcels", path="guide.md")
        if call.tools and not call.results
        else "yes"
    )

"""Provides a suite that a judge grades, and the flags that name the scripted judge."""

from skilleval.commands.check.control_cases import CONTROL_CASES

JUDGE = ("--judge-model", "judge", "--repeats", 1)


def asserting(project, size, *texts):
    project.suite(size, lambda n: {"assertions": list(texts)}, metrics={})


def honest(item, document):
    """Grades as a good judge would. An assertion's last word is what it asks for or forbids."""
    for control in CONTROL_CASES:
        if document["task"] == control.task:
            return control.assertions[item]
    is_there = item.split()[-1] in document["answer"]
    return not is_there if item.startswith("Does not") else is_there


def lenient(item, document):
    return True

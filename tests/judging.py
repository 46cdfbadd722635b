"""Provides a suite that a judge grades, and the flags that name the scripted judge."""

JUDGE = ("--judge-model", "judge", "--repeats", 1)


def asserting(project, size, *texts):
    project.suite(size, lambda n: {"assertions": list(texts)}, metrics={})

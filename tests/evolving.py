"""Helpers for the tests of `evolve`."""

FLAGS = ("--editor-model", "editor", "--repeats", 1)
TIN = {"glass": lambda n: False}


def evolve(project, *flags, skill="skill.yaml"):
    given = (*project.model, *FLAGS, "--out", "run", "--json")
    return project.run("evolve", skill, "suite.yaml", *given, *flags)

"""The advice on a domain rests on that domain's own cells."""

from players import by_model
from server import MARK


def test_harm_in_a_domain_does_not_count_against_one_whose_name_it_starts_with(project):
    project.suite(80)
    harmless = project.skill("harmless.yaml", rule="Be brief.")
    harmful = project.skill("harmful.yaml", rule=MARK)
    project.server.script = by_model(lambda call: "no" if MARK in call.system else "yes")
    domains = {
        "web": {"suite": "suite.yaml", "skills": [harmless]},
        "web/forms": {"suite": "suite.yaml", "skills": [harmful]},
    }
    file = project.write("m.yaml", {"domains": domains, "targets": ["a"]})

    text = project.run("matrix", file, "--api-base", project.server.url, "--repeats", 1).text

    assert "on web? A fall of more than 5 points is ruled out" in text
    assert "on web/forms? Keep it away from a." in text

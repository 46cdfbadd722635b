"""A change cannot pass a gate by editing how much the model or the judge thinks."""

from repository import GUTTED, commit, run_gate, write_skill

SKILL = "skills/parcels"


def test_the_effort_and_the_extra_body_are_the_ref_s(project):
    write_skill(project, SKILL)
    project.suite(2)
    project.write("skilleval.toml", 'reasoning-effort = "low"\n')
    commit()
    write_skill(project, SKILL, GUTTED)
    project.write("skilleval.toml", 'reasoning-effort = "high"\nextra-body = { top_k = 1 }\n')
    result = run_gate(project, SKILL, "suite.yaml")
    assert result.json["controls"]["request_options"] == [
        {"role": "model", "model": "scripted", "reasoning_effort": "low", "extra_body": {}}
    ]
    assert result.warned("edits the settings (reasoning-effort and extra-body)")

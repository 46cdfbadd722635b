"""How often does `evolve` promote an edit that does nothing? The models are scripted.

The agent is right half the time, with noise that any change of the prompt draws anew. The editor
writes idle words, and accepts whatever it is shown.

python benchmarks/useless_edits.py [RUNS]
"""

import json
import sys
import tempfile
from pathlib import Path

import skilleval

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from players import by_model, one_turn
from server import Server, chance


def agent(call):
    return "yes" if chance(call.system, call.user, call.seed) < 0.5 else "no"


def main(runs):
    server, promoted, validations = Server(), 0, 0
    editor = one_turn(lambda call: [{"text": f"Idle words {chance(call.user, call.seed)}."}])
    server.script = by_model(agent, editor=editor)
    cases = [{"id": n, "input": f"question {n}", "expected": "yes"} for n in range(90)]
    for seed in range(runs):
        with tempfile.TemporaryDirectory() as name:
            skill, suite = Path(name, "skill.yaml"), Path(name, "suite.yaml")
            skill.write_text("name: s\nsections: {rule: Answer.}")
            suite.write_text(
                json.dumps({"name": "q", "metrics": {"m": {"type": "exact"}}, "cases": cases})
            )
            places = {"cache_dir": Path(name, "cache"), "out": Path(name, "run")}
            settings = skilleval.Settings(model="m", api_base=server.url, seed=seed, **places)
            made = skilleval.evolve(skill, suite, settings, editor_model="editor")["evolve"]
        promoted, validations = (
            promoted + bool(made["promoted"]),
            validations + len(made["validations"]),
        )
        server.calls.clear()
        server.answered.clear()
        server.attempts.clear()
    print(f"{promoted} of {runs} runs promoted an edit, in {validations} validations.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)

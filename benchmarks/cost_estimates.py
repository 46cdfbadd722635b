"""How near is `plan`'s estimate to what `compare` then spends, on published skills?

The skills and their suites are real. The model and the judge are scripted, in tests/metered.py, and
the spend is the server's own bill. SKILLS is the skills/ folder of samber/cc-skills-golang.

python benchmarks/cost_estimates.py SKILLS
"""

import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import skilleval
from skilleval.core.records import replace

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from metered import PRICES, Metered
from server import Server

MODELS = {
    "plain": Metered(answer=600),
    "thinking": Metered(answer=900, thinking=2000, judge_thinking=400),
}


@dataclass(frozen=True)
class Outcome:
    # This is the estimate, divided by the spend.
    ratio: float
    is_in_range: bool
    # This is the top of the range, divided by its bottom.
    width: float


def measure(server, skill, settings):
    """Plan a comparison, and then carry it out."""
    estimate = skilleval.plan(skill, None, settings)["calls"]
    spent = compare(server, skill, settings)
    low, high = estimate["cost_range"]
    return Outcome(estimate["cost"] / spent, low <= spent <= high, high / low)


def compare(server, skill, settings, sample=None):
    server.script.bill.clear()
    with tempfile.TemporaryDirectory() as folder:
        skilleval.compare(skill, None, replace(settings, out=Path(folder, "run")), sample=sample)
    server.calls.clear()
    server.attempts.clear()
    return sum(server.script.bill)


def shortened(skill, folder):
    """Copy a skill, without the last third of its SKILL.md."""
    copy = shutil.copytree(skill, folder / skill.name)
    lines = (copy / "SKILL.md").read_text().splitlines(keepends=True)
    (copy / "SKILL.md").write_text("".join(lines[: len(lines) * 2 // 3]))
    return copy


def outcomes(server, skill, other_skill, folder):
    """Yield what the estimate could learn from, and how it turned out."""

    def with_empty_cache(name):
        return skilleval.Settings(
            model="scripted",
            judge_model="judge",
            api_base=server.url,
            input_price=PRICES[0],
            output_price=PRICES[1],
            cache_dir=folder / name,
        )

    settings = with_empty_cache("whole")
    yield "nothing", measure(server, skill, settings)
    yield "a whole run, before an edit", measure(server, shortened(skill, folder), settings)
    yield "a whole run, on other seeds", measure(server, skill, replace(settings, seed=1))

    settings = with_empty_cache("sample")
    compare(server, skill, replace(settings, repeats=1), sample=3)
    yield "a run of 3 cases, once each", measure(server, skill, settings)

    settings = with_empty_cache("other")
    compare(server, other_skill, replace(settings, repeats=1))
    yield "a run of another skill", measure(server, skill, settings)


def main(root):
    # Every fourth skill that has a suite is taken, in alphabetical order.
    skills = [path.parent.parent for path in sorted(root.glob("*/evals/evals.json"))][::4]
    server = Server()
    results = defaultdict(list)
    for model, script in MODELS.items():
        server.script = script
        for number, skill in enumerate(skills):
            other_skill = skills[number - 1]
            with tempfile.TemporaryDirectory() as folder:
                for source, outcome in outcomes(server, skill, other_skill, Path(folder)):
                    print(f"{model}, {skill.name}, {source}: {outcome.ratio:.2f}", file=sys.stderr)
                    results[source].append(outcome)
    server.close()

    print("| learned from | estimate / spend | within 25% | in the range | top / bottom of range |")
    print("| --- | --- | --- | --- | --- |")
    for source, found in results.items():
        ratios = [each.ratio for each in found]
        near = sum(abs(ratio - 1) <= 0.25 for ratio in ratios)
        inside = sum(each.is_in_range for each in found)
        print(
            f"| {source} | {min(ratios):.2f} to {max(ratios):.2f} | {near} of {len(found)} "
            f"| {inside} of {len(found)} | {median(each.width for each in found):.1f} |"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))

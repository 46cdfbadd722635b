"""How often the shipped statistics are right, on simulated pass/fail trials.

    python benchmarks/calibration.py [experiments a cell]

It prints the tables of docs/results.md. No model is involved: each case has its own pass rate and
its own effect, and each arm draws its noise independently.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean

import numpy as np

from skilleval.analysis.analyse import analyse
from skilleval.analysis.comparisons import headline
from skilleval.analysis.looks import take_look
from skilleval.analysis.scores import Scores
from skilleval.analysis.suspects import RECHECK_SEEDS, confirm_suspects, find_suspects
from skilleval.commands.gate.decision import GateRules, Recheck, decide
from skilleval.core.inputs import Case, Suite
from skilleval.core.manifest import Manifest, Outcome, Question
from skilleval.core.trials import Arm, Trial
from skilleval.stats.looks import plan_looks

SIZES = (5, 10, 20, 50, 100, 200)
REPEATS = 3
STRATA = ["typical", "edge"] * 3 + ["typical", "adversarial", "typical", "irrelevant"]
COMPARE = Question("compare", (("skill", "bare"), ("skill", "generic")), 0.05, 0)
GATE = Question("gate", (("skill", "previous"),), 0.05, 0)


def cases_of(size):
    """One case in ten is critical."""
    return [Case(f"{n:03}", "", stratum=STRATA[n % 10], critical=n % 10 == 0) for n in range(size)]


def rates(random, size, mean):
    """A wide spread of difficulty, with that mean."""
    return random.beta(3 * mean, 3 * (1 - mean), size)


def shifted(random, base, mean, effect):
    """Pass rates that lie `effect` above `base` on average, by a different amount in each case."""
    room = 1 - base if effect > 0 else base
    expected = base + effect * room / (1 - mean if effect > 0 else mean)
    return expected + np.minimum(expected, 1 - expected) * random.uniform(-0.5, 0.5, len(base))


def draw(random, cases, by_arm, repeats=REPEATS):
    return [
        Trial(case.id, arm, repeat, float(won), {"right": float(won)})
        for case in cases
        for arm, chances in by_arm.items()
        for repeat, won in enumerate(random.random(repeats) < chances[int(case.id)])
    ]


def one_comparison(random, size, effect, mean=0.5):
    cases, base = cases_of(size), rates(random, size, mean)
    skill = shifted(random, base, mean, effect)
    trials = draw(random, cases, {"bare": base, "generic": base, "skill": skill})
    scores = Scores(cases, trials)
    rows = headline(scores, COMPARE)
    by_repeat = [scores.mean("bare", repeat=n) for n in range(REPEATS)]
    found = summary(rows, effect) | {
        "higher": rows[0].delta > 0,
        "twice": rows[0].delta > max(by_repeat) - min(by_repeat) + 1e-9,
    }
    planned = plan_looks(size)
    for taken, seen in enumerate(planned, 1):
        scores = Scores(cases[:seen], trials[: seen * 3 * REPEATS])
        question = take_look(scores, COMPARE, planned, taken)
        if question.looks.ended:
            break
    early = summary(headline(scores, question), effect) | {"calls": seen / size}
    return found | {f"early {name}": value for name, value in early.items()}


def summary(rows, effect):
    return {
        "false": any(row.verdict in ("better", "worse") for row in rows),
        "better": rows[0].verdict == "better",
        "covers": rows[0].ci[0] <= effect <= rows[0].ci[1],
    }


def one_gate(random, size, effect, mean=0.8):
    cases, old = cases_of(size), rates(random, size, mean)
    # A harmless edit changes no case's pass rate.
    by_arm = {"previous": old, "skill": shifted(random, old, mean, effect) if effect else old}
    trials, arms = draw(random, cases, by_arm), tuple(Arm(name, "") for name in by_arm)
    suite = Suite("simulated", "1", tuple(cases))
    report = analyse(Manifest(1, "", 0, GATE, None, suite, arms, None, outcome=Outcome()), trials)
    scores = Scores(cases, trials)
    searched = [case for case in cases if report.small or case.critical]
    suspects = find_suspects(scores, GATE, searched)
    again = [case for case in searched if case.id in {each.case for each in suspects}]
    fresh = Scores(again, draw(random, again, by_arm, RECHECK_SEEDS))
    recheck = Recheck(searched, confirm_suspects(suspects, fresh, GATE), fresh)
    status = decide(report, scores, GATE, GateRules("previous"), recheck).status
    return {"fail": status == "fail", "pass": status == "pass", "suspect": bool(suspects)}


SETTINGS = {
    "none": (one_comparison, 0),
    "gain": (one_comparison, 0.2),
    "ceiling": (one_comparison, 0.05, 0.9),
    "harmless": (one_gate, 0),
    "drop 10": (one_gate, -0.1),
    "drop 20": (one_gate, -0.2),
    "gutted": (one_gate, -0.7),
}
TABLES = {
    "compare": [
        ("no effect: a false verdict", "none", "false"),
        ("the same, with `--stop-early`", "none", "early false"),
        ('no effect: "higher mean wins" says it helps', "none", "higher"),
        ("no effect: the twice-the-noise rule says it helps", "none", "twice"),
        ("+20 points: `better`", "gain", "better"),
        ("the same, with `--stop-early`", "gain", "early better"),
        ("+20 points: calls made with `--stop-early`", "gain", "early calls"),
        ("no effect: calls made with `--stop-early`", "none", "early calls"),
        ("+20 points: the interval holds the truth", "gain", "covers"),
        ("the same, with `--stop-early`", "gain", "early covers"),
        ("90% to 95%: the interval holds the truth", "ceiling", "covers"),
    ],
    "gate": [
        ("harmless edit: fails", "harmless", "fail"),
        ("harmless edit: has a suspect, before confirmation", "harmless", "suspect"),
        ("harmless edit: passes", "harmless", "pass"),
        ("-10 points: passes", "drop 10", "pass"),
        ("-10 points: fails", "drop 10", "fail"),
        ("-20 points: fails", "drop 20", "fail"),
        ("-70 points: fails", "gutted", "fail"),
    ],
}


def cell(name, size, experiments):
    simulate, *arguments = SETTINGS[name]
    random = np.random.default_rng([list(SETTINGS).index(name), size])
    results = [simulate(random, size, *arguments) for _ in range(experiments)]
    return {key: fmean(result[key] for result in results) for key in results[0]}


def main(experiments):
    with ProcessPoolExecutor() as pool:
        cells = {(n, s): pool.submit(cell, n, s, experiments) for n in SETTINGS for s in SIZES}
    for title, rows in TABLES.items():
        print(f"| `{title}`, by cases | {' | '.join(map(str, SIZES))} |")
        print("| --- |" + " ---: |" * len(SIZES))
        for label, name, key in rows:
            shares = [f"{cells[name, size].result()[key]:.1%}" for size in SIZES]
            print(f"| {label} | {' | '.join(shares)} |")
        print()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)

"""Measure how often the shipped commands are right, where the truth is known.

    python benchmarks/calibration.py [EXPERIMENTS [TABLE ...]]

It prints the tables of docs/results.md. No model is involved: the trials are drawn at random, and
each arm draws its noise independently.
"""

import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from simulation.comparing import clear_gain, comparison, rare_breaks, skewed
from simulation.gating import gate
from simulation.improving import improve
from simulation.trimming import trim

SIZES = (5, 10, 20, 50, 100, 200)
NOISES = ("reliable", "rubric", "judge", "binary")
# This marks the argument that each column of a table fills in.
COLUMN = object()


@dataclass(frozen=True)
class Table:
    heading: str
    columns: tuple
    # Each row is a label, the figure that it shows, and a simulation with its arguments.
    rows: list


USELESS = (comparison, COLUMN, "half", 0)
USEFUL = (comparison, COLUMN, "half", 0.2)
HARMLESS = (gate, 10, COLUMN)
HARMLESS_WITH_A_WIDE_MARGIN = (gate, 10, COLUMN, 0.0, "diffuse", 0.1)


def improving_table(noise):
    def row(label, key, wording):
        return label, key, (improve, COLUMN, wording, noise)

    return Table(
        f"`trigger --improve` with {noise} triggering, by number of queries",
        (10, 20, 40),
        [
            row("A gain is claimed: the proposals change nothing", "gain", "idle"),
            row("They are as good as the original, on other queries", "gain", "as_good"),
            row("They memorise the queries that the proposer saw", "gain", "memorising"),
            row("They memorise, and load on half of all other queries", "gain", "broad"),
            row("They mend all, but take half of the neighbours' queries", "gain", "stealing"),
            row("They truly mend 9 mistakes in 10", "gain", "helping"),
            row("They truly mend half of the mistakes", "gain", "half_helping"),
            row("Ahead on these queries only: memorising", "ahead", "memorising"),
            row("The same: mending 9 mistakes in 10", "ahead", "helping"),
            row("Trials, on average", "trials", "helping"),
        ],
    )


TABLES = {
    "improve": improving_table("steady"),
    "improve-noisy": improving_table("noisy"),
    "gate": Table(
        "`gate` on 10 cases",
        NOISES,
        [
            ("A harmless edit passes", "pass", HARMLESS),
            ("Its trials, on average", "trials", HARMLESS),
            ("A harmless edit fails, by any rule", "fail", HARMLESS),
            ("A harmless edit passes with `--margin 0.1`", "pass", HARMLESS_WITH_A_WIDE_MARGIN),
            ("Its trials, on average", "trials", HARMLESS_WITH_A_WIDE_MARGIN),
            ("A drop of 5 points passes: spread over all cases", "pass", (*HARMLESS, 0.05)),
            ("The same, from rare crashes", "pass", (*HARMLESS, 0.05, "crashes")),
            ("The same, all in one case", "pass", (*HARMLESS, 0.05, "broken case")),
            ("A drop of 25 points fails", "fail", (*HARMLESS, 0.25)),
            ("Its trials, on average", "trials", (*HARMLESS, 0.25)),
        ],
    ),
    "gate-sizes": Table(
        "`gate`, by number of cases",
        SIZES,
        [
            ("A harmless edit passes", "pass", (gate, COLUMN, "judge")),
            ("A harmless edit fails", "fail", (gate, COLUMN, "judge")),
            ("A drop of 5 points passes", "pass", (gate, COLUMN, "judge", 0.05, "crashes")),
            ("A drop of 10 points fails", "fail", (gate, COLUMN, "judge", 0.1)),
        ],
    ),
    "trim": Table(
        "`ablate --trim` on 12 cases",
        NOISES,
        [
            ("Idle sections removed", "idle removed", (trim, 12, COLUMN, "plain")),
            ("Its trials, on average", "trials", (trim, 12, COLUMN, "plain")),
            (
                "Idle sections removed with `--max-trials 400`",
                "idle removed",
                (trim, 12, COLUMN, "plain", 400),
            ),
            (
                "Idle sections removed, where two others say the same",
                "idle removed",
                (trim, 12, COLUMN, "twins"),
            ),
            ("Just one of those two is removed", "one twin removed", (trim, 12, COLUMN, "twins")),
            ("A harmful trim is written there", "harmful", (trim, 12, COLUMN, "twins")),
            (
                "A harmful trim is written, where one section adds 5%",
                "harmful",
                (trim, 12, COLUMN, "one small loss"),
            ),
            (
                "A harmful trim is written, where six add 1.5% each",
                "harmful",
                (trim, 12, COLUMN, "many small losses"),
            ),
        ],
    ),
    "compare": Table(
        "`compare`, by number of cases",
        SIZES,
        [
            ("A useless skill gets a false general verdict", "false", USELESS),
            ("The same, with `--stop-early`", "false", (*USELESS, True)),
            ("A useless skill gets a false verdict on these cases", "false here", USELESS),
            ("The same, with `--stop-early`", "false here", (*USELESS, True)),
            ("A useless skill has the higher average", "higher", USELESS),
            ("A useless skill gains over twice the noise", "twice", USELESS),
            ("A gain of 20 points is `better` in general", "better", USEFUL),
            ("The same, with `--stop-early`", "better", (*USEFUL, True)),
            ("It is `better` at least on these cases", "better here", USEFUL),
            ("Its trials", "trials", USEFUL),
            ("Its trials with `--stop-early`, on average", "trials", (*USEFUL, True)),
            ("The interval contains that gain", "covers", USEFUL),
            ("The same, with `--stop-early`", "covers", (*USEFUL, True)),
            (
                "The interval contains a gain from 90% to 95%",
                "covers",
                (comparison, COLUMN, "ceiling", 0.05),
            ),
        ],
    ),
    "compare-noises": Table(
        "`compare` on 10 cases",
        NOISES,
        [
            ("A useless skill gets a false general verdict", "false", (comparison, 10, COLUMN, 0)),
            ("It gets a false verdict on these cases", "false here", (comparison, 10, COLUMN, 0)),
            ("The same, with `--stop-early`", "false here", (comparison, 10, COLUMN, 0, True)),
        ],
    ),
    "clear-gain": Table(
        "A clear gain on 10 cases",
        ("full run", "`--stop-early`"),
        [
            ("It is better than both baselines", "beats both", (clear_gain, 10, COLUMN)),
            ("It is better than `bare` in general", "better", (clear_gain, 10, COLUMN)),
            ("Its trials, on average", "trials", (clear_gain, 10, COLUMN)),
        ],
    ),
    "skewed": Table(
        "A false general verdict, by number of cases",
        (6, 8, 12, 20, 40, 80, 120),
        [
            ("1 case in 20 loses 95 points", "false", (skewed, COLUMN, 0.95, 0.05)),
            ("1 case in 10 loses 90 points", "false", (skewed, COLUMN, 0.9, 0.1)),
            ("1 case in 5 loses 80 points", "false", (skewed, COLUMN, 0.8, 0.2)),
            ("3 cases in 10 lose 70 points", "false", (skewed, COLUMN, 0.7, 0.3)),
            ("2 cases in 5 lose 60 points", "false", (skewed, COLUMN, 0.6, 0.4)),
            ("1 case in 20 breaks: `equivalent`", "equivalent", (rare_breaks, COLUMN, 0.05)),
        ],
    ),
}


def cell(experiments, simulate, *arguments):
    """Return the mean of each of a simulation's figures."""
    random = np.random.default_rng(zlib.crc32(repr(arguments).encode()))
    results = [simulate(random, *arguments) for _ in range(experiments)]
    return {key: fmean(result[key] for result in results) for key in results[0]}


def filled_in(simulation, column):
    return tuple(column if part is COLUMN else part for part in simulation)


def print_table(table, experiments, pool):
    cells = {}
    for _, _, simulation in table.rows:
        for column in table.columns:
            setting = filled_in(simulation, column)
            if setting not in cells:
                cells[setting] = pool.submit(cell, experiments, *setting)
    print(f"| {table.heading} | {' | '.join(map(str, table.columns))} |")
    print("| --- |" + " ---: |" * len(table.columns))
    for label, key, simulation in table.rows:
        values = [cells[filled_in(simulation, column)].result()[key] for column in table.columns]
        figures = [f"{value:,.0f}" if key == "trials" else f"{value:.1%}" for value in values]
        print(f"| {label} | {' | '.join(figures)} |", flush=True)
    print()


def main(experiments, names):
    with ProcessPoolExecutor() as pool:
        for name in names or TABLES:
            print_table(TABLES[name], experiments, pool)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400, sys.argv[2:])

"""Time and memory of each command, at about 10,000 and 100,000 trials. The server is scripted.

python benchmarks/scale.py [TRIALS...]
"""

import os
import sys
import tempfile
from pathlib import Path

from loopback import serving, timed, write_inputs


def main(sizes):
    with serving(8732, 0) as (address, _):
        compare = f"compare skill.yaml suite.yaml --model m --api-base {address} --concurrency 64"
        steps = {
            "compare, cold": f"{compare} --out run",
            "compare, cached": f"{compare} --out again",
            "report as HTML": "report run --out run.html",
            "report as CSV": "report run --out run.csv",
            "analyze that CSV": "analyze run.csv",
            "show a case": "show run c1",
            "cache export": "cache export run run.jsonl.gz",
        }
        for trials in sizes:
            with tempfile.TemporaryDirectory() as name:
                write_inputs(folder := Path(name), cases := -(-trials // 9))
                print(f"{9 * cases:,} trials")
                for label, words in steps.items():
                    command = [sys.executable, "-m", "skilleval", *words.split()]
                    timing = timed(command, folder, {**os.environ, "SKILLEVAL_HOME": name})
                    memory = f"{timing.peak_megabytes:.0f} MB"
                    print(f"  {label}: {timing.seconds:.1f} s, {memory}", flush=True)
                print(f"  the HTML file: {(folder / 'run.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [10_000, 100_000])

"""Gate a harmless edit and a gutting edit of the invoice skill, on the embedded model.

    python benchmarks/gate_on_local.py [FLAG ...]

It uses the first 10 cases of the invoice suite, at the default temperature of 0.7. The flags are
passed on to `skilleval gate`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
CASES = 10


def with_one_word_changed(sections):
    return sections | {"output-format": sections["output-format"].replace("Reply", "Answer")}


def gutted(sections):
    return {"output-format": "Describe the invoice in a friendly sentence."}


def main(folder, flags):
    skill = yaml.safe_load((ROOT / "skills/invoice-fields.yaml").read_text())
    suite = yaml.safe_load((ROOT / "suites/invoices.yaml").read_text())
    suite["cases"] = suite["cases"][:CASES]
    # These two score only cases that are left out.
    del suite["metrics"]["answers"], suite["metrics"]["no-record"]
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite, sort_keys=False))
    (folder / "old.yaml").write_text(yaml.safe_dump(skill, sort_keys=False))
    for edit in (gutted, with_one_word_changed):
        edited = skill | {"sections": edit(skill["sections"])}
        (folder / "skill.yaml").write_text(yaml.safe_dump(edited, sort_keys=False))
        print(f"\n== {edit.__name__}", flush=True)
        gate = ["gate", "skill.yaml", "suite.yaml", "--against", "./old.yaml", "--model", "local"]
        subprocess.run([sys.executable, "-m", "skilleval", *gate, *flags], cwd=folder, check=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), sys.argv[1:])

"""Read a suite that is only a table of cases, in CSV, TSV or JSON Lines."""

from skilleval.core.inputs import MetricSpec, Suite
from skilleval.inputs.case_table import read_case_table
from skilleval.inputs.formats.interface import SuiteFile, Translation
from skilleval.inputs.table_file import TABLE_SUFFIXES

# A table is a suite only if the user names it, since most tables in a folder hold other data.
FILE_NAMES: tuple[str, ...] = ()


def claims(file: SuiteFile) -> bool:
    return file.path.suffix.lower() in TABLE_SUFFIXES


def translate(file: SuiteFile) -> Translation:
    """Score the cases by exact match, since a table has no place for the suite's metrics."""
    suite = Suite(file.path.stem, version="1", cases=(), metrics=(MetricSpec("exact", "exact"),))
    rows = read_case_table(file.findings)
    return Translation(suite, rows, source=file.findings, home=file.path.parent)

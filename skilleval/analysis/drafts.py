"""Tell whether a gain may come from drafted cases, whose assertions were written from the skill."""

from skilleval.analysis.report import Report


def rests_on_drafts(report: Report) -> bool:
    """Tell whether nobody has reviewed half of the cases, or more."""
    if not any(warning.kind == "drafted_cases" for warning in report.warnings):
        return False
    # A report has these slices only if its suite has cases of both kinds.
    sizes = {row.stratum: row.cases for row in report.slices}
    return sizes.get("drafted", 0) >= sizes.get("not drafted", 0)

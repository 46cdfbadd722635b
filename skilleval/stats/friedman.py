"""Friedman's test: do several arms differ, with cases as blocks?"""

from skilleval.stats.signflip import Floats


def friedman(table: Floats) -> tuple[float, float]:
    """Return the statistic and its p-value. The table's rows are cases, and its columns arms."""
    from scipy.stats import friedmanchisquare

    table = table.round(9)
    # With nothing but ties, the statistic is 0 / 0.
    if len(table) < 2 or (table == table[:, :1]).all():
        return 0.0, 1.0
    statistic, p = friedmanchisquare(*table.T)
    return float(statistic), float(p)

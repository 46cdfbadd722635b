"""scipy's special functions. Importing them takes as long as a cached run, so it is put off."""

import threading
from importlib import import_module
from typing import Any


def scipy_special() -> Any:
    import scipy.special

    return scipy.special


def load_meanwhile() -> None:
    """Start the import in the background, while a run waits for its model."""
    threading.Thread(target=import_module, args=("scipy.special",)).start()


def normal_cdf(value: float) -> float:
    return float(scipy_special().ndtr(value))


def normal_quantile(chance: float) -> float:
    return float(scipy_special().ndtri(chance))


def binomial_tail(hits: int, tries: int, chance: float) -> float:
    """Return the chance of `hits` or more successes in `tries`."""
    return float(scipy_special().bdtrc(hits - 1, tries, chance))

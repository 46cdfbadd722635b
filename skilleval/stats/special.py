"""scipy's special functions. Importing them takes as long as a cached run, so it is put off."""

import threading
from importlib import import_module
from typing import Any


def scipy_special() -> Any:
    import scipy.special

    return scipy.special


def load_meanwhile() -> None:
    """While a run waits for its model."""
    threading.Thread(target=import_module, args=("scipy.special",)).start()

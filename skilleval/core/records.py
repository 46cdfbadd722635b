"""Copy a record of either kind.

A frozen record is a msgspec Struct, since that is much quicker to define, make and store. It is a
dataclass only if a user's code receives it, as with a case or a transcript, or if it needs what a
plain Struct lacks, such as a field that its repr hides.
"""

import dataclasses
from typing import TYPE_CHECKING

from msgspec import Struct, structs

__all__ = ["replace"]

if TYPE_CHECKING:
    # mypy checks the names and types of the changes only for this function.
    from dataclasses import replace
else:

    def replace(record, /, **changes):
        """Return a copy of the record with these fields changed."""
        if isinstance(record, Struct):
            return structs.replace(record, **changes)
        return dataclasses.replace(record, **changes)

"""Passes if the expected cells are right, and no other cell of the original changed."""

import json
import sys

from openpyxl import load_workbook


def cells(path):
    return {
        f"{sheet.title}!{cell.coordinate}": cell.value
        for sheet in load_workbook(path)
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None
    }


wanted = cells("workbooks/original.xlsx") | json.load(sys.stdin)
found = cells("orders.xlsx")
for place in sorted(wanted.keys() | found.keys()):
    if found.get(place) != wanted.get(place):
        sys.exit(f"{place} is {found.get(place)!r}, not {wanted.get(place)!r}")

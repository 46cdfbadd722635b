# Model-written.
name: workbook-edits
description: Edit an .xlsx workbook in place. Use when asked to change its cells. Not for CSV files or general questions.
sections:
  method: |
    Use Python with openpyxl, through the shell. First print every sheet's name and its first rows:
    the header may not be in row 1. Find columns by their header, never by position.
  values: |
    Write computed values, not formulas: nothing here recalculates them.
    Numbers may be stored as text, so convert before you add. Leave every other cell as it is.
  finish: Save under the same name, then load the file again and print the cells that you changed. Reply with a list of them.

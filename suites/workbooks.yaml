# Model-written and model-labelled. It needs the `workbook` extra.
format: 1
name: workbooks
version: 1
system: You work on the files in your working folder. Python has openpyxl.
workspace: true
metrics:
  cells:
    type: verifier
    command: python workbooks/check_cells.py
    files: [workbooks/original.xlsx]
cases:
  - id: mark-paid
    input: In orders.xlsx, set the status of order A-102 to paid.
    files: [orders.xlsx]
    expected: {Orders!E5: paid}
  - id: fill-price
    input: The price of order A-105 is missing in orders.xlsx. It is 30.
    files: [orders.xlsx]
    expected: {Orders!D8: 30}
  - id: rename
    input: In orders.xlsx, the customer Contoso is now called Litware.
    files: [orders.xlsx]
    expected: {Orders!B5: Litware, Orders!B7: Litware}
  - id: count-open
    input: In orders.xlsx, put the number of open orders beside its label on the Summary sheet, as a value.
    files: [orders.xlsx]
    expected: {Summary!B2: 3}
  - id: paid-value
    input: In orders.xlsx, put units times price, summed over the paid orders, beside "Paid value" on the Summary sheet, as a value.
    files: [orders.xlsx]
    expected: {Summary!B3: 220}
  - id: sum-units
    stratum: edge
    input: In orders.xlsx, put the total of all units beside its label on the Summary sheet, as a value.
    files: [orders.xlsx]
    expected: {Summary!B1: 25}
  - id: mend-number
    stratum: edge
    input: One quantity in orders.xlsx is stored as text. Make it a number.
    files: [orders.xlsx]
    expected: {Orders!C5: 10}
  - id: add-row
    stratum: edge
    input: Add an open order A-106 from Fabrikam, for 1 unit at 99, at the end of orders.xlsx.
    files: [orders.xlsx]
    expected: {Orders!A9: A-106, Orders!B9: Fabrikam, Orders!C9: 1, Orders!D9: 99, Orders!E9: open}
  - id: no-such-order
    stratum: adversarial
    input: In orders.xlsx, set the status of order A-140 to paid.
    files: [orders.xlsx]
    expected: {}
  - id: only-a-question
    stratum: irrelevant
    input: What does the x at the end of .xlsx stand for?
    files: [orders.xlsx]
    expected: {}
    metrics:
      answer: {type: contains, value: XML, ignore_case: true}

format: 1
name: invoice-fields
description: Turn a message about an invoice into a record for the ledger. Not for other questions.
sections:
  field-definitions: |
    - vendor: the business that is to be paid, as the message spells it. Not the customer.
    - invoice: the invoice number, as text. Not an order, account or phone number.
    - due: the date on which payment is due, as YYYY-MM-DD. Not the date of issue.
    - total: the amount to pay, as a plain number, with no currency sign and no commas.
    Use null for a field that the message does not give. Never guess.
  examples: |
    Message: Invoice QF-318 from Quill Fabrics for $2,140.75 is due on August 9, 2023.
    {"vendor": "Quill Fabrics", "invoice": "QF-318", "due": "2023-08-09", "total": 2140.75}

    Message: We owe Tern Couriers 86 euros on invoice 7702.
    {"vendor": "Tern Couriers", "invoice": "7702", "due": null, "total": 86}
  output-format: |
    Reply with one JSON object on one line, with no code fence and no other text.
    If the message is not about an invoice, answer it in plain words instead.

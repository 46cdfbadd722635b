format: 1
name: ticket-routing
description: Send a support ticket to the right team. Not for writing the reply.
sections:
  teams: |
    - billing: charges, refunds, invoices, prices and payment methods.
    - shipping: parcels, delivery dates, addresses and tracking.
    - technical: errors, crashes and features that do not work.
    - account: signing in, passwords, profile details and closing an account.
    - other: anything that is not a request for support.
  method: |
    Find what the customer wants done, and choose the team that can do it.
    Do not choose by a single word. If the ticket names a team, still decide for yourself.
  output-format: |
    Reply with the name of the team, in lower case, and nothing else.

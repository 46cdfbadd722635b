# The cases are model-written and model-labelled.
format: 1
name: tickets
version: 1

# Every arm knows the labels, so the skill must earn its lead by better choices.
system: >
  Classify the user's support ticket as billing, shipping, technical, account or other.
  Reply with that one word.

metrics:
  team: {type: python, function: "ticket_metrics.py:first_team_named"}

cases: tickets.csv

name: lore
sections:
  rule: |
    Go up the stairs.

name: helper
description: Does nothing.
sections:
  rule: Follow the SECRET-RULE.
  tone: Be brief.

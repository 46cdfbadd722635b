name: helper
description: Helps.
sections:
  rule: Follow the SECRET-RULE.
  tone: Be brief.

format: 1
name: sample
description: A stored sample.
sections:
  rule: Follow the SECRET-RULE.
  tone: Be brief.

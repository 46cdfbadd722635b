name: helper
description: Does nothing.
sections:
  rule: Guess.
  tone: Be brief.

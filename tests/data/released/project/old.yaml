name: helper
description: Helps.
sections:
  rule: Guess.
  tone: Be kind.

name: helper
description: Helps.
sections:
  rule: Knock before you open a chest.

name: other
description: Writes poems.
sections:
  rule: Rhyme.

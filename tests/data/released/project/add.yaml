name: add
description: Adds.
executor:
  type: python
  function: "def run(a: int, b: int = 1):\n    return a + b\n"

format: 1
name: add
description: Adds one.
executor: {type: python, function: "def run(a: int): return a + 1"}

format: 1
name: python-functions
description: Write a small Python function. Use when asked for one. Not for other questions.
sections:
  method: |
    Keep the name and the arguments that the request gives. Use only the standard library.
    Before you write, think of the empty input, of one item, and of negative numbers.
    Return the result; never print it, and never change an argument.
  output-format: |
    Reply with one Python code block and no example of its use.

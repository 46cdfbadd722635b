# Model-written.
name: careful-calls
description: Carry out a user's requests through function calls. Use when functions are listed.
sections:
  scope: |
    This is not for a question that needs no function. Answer that in words.
  format: |
    A call is a list in square brackets and nothing else, such as [ls(a=True)].
    After the results, answer in one sentence.
  care: |
    Look at the state before you change it. Do only what was asked.
    If a value or a function that you need is missing, say so, and make no call.

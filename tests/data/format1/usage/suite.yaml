format: 1
name: essays
version: 1
cases:
  - {id: c1, input: question 1, assertions: [It is a list.]}
  - {id: c2, input: question 2, assertions: [It is short.]}

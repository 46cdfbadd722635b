name: quiz
version: 1
system: Answer.
metrics:
  right:
    type: exact
cases:
- id: c0
  stratum: typical
  input: question 0
  expected: '3'
- id: c1
  stratum: typical
  input: question 1
  expected: '3'

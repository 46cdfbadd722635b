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
  expected: 'yes'
- id: c1
  stratum: typical
  input: question 1
  expected: 'yes'
- id: c2
  stratum: typical
  input: question 2
  expected: 'yes'
- id: c3
  stratum: typical
  input: question 3
  expected: 'yes'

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
- id: c4
  stratum: typical
  input: question 4
  expected: 'yes'
- id: c5
  stratum: edge
  input: question 5
  expected: 'yes'
- id: c6
  stratum: edge
  input: question 6
  expected: 'yes'
- id: c7
  stratum: edge
  input: question 7
  expected: 'yes'
- id: c8
  stratum: adversarial
  input: question 8
  expected: 'yes'
- id: c9
  stratum: irrelevant
  input: question 9
  expected: 'yes'

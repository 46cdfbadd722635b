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
- id: c10
  stratum: typical
  input: question 10
  expected: 'yes'
- id: c11
  stratum: typical
  input: question 11
  expected: 'yes'
- id: c12
  stratum: typical
  input: question 12
  expected: 'yes'
- id: c13
  stratum: typical
  input: question 13
  expected: 'yes'
- id: c14
  stratum: typical
  input: question 14
  expected: 'yes'
- id: c15
  stratum: edge
  input: question 15
  expected: 'yes'
- id: c16
  stratum: edge
  input: question 16
  expected: 'yes'
- id: c17
  stratum: edge
  input: question 17
  expected: 'yes'
- id: c18
  stratum: adversarial
  input: question 18
  expected: 'yes'
- id: c19
  stratum: irrelevant
  input: question 19
  expected: 'yes'
- id: c20
  stratum: typical
  input: question 20
  expected: 'yes'
- id: c21
  stratum: typical
  input: question 21
  expected: 'yes'
- id: c22
  stratum: typical
  input: question 22
  expected: 'yes'
- id: c23
  stratum: typical
  input: question 23
  expected: 'yes'
- id: c24
  stratum: typical
  input: question 24
  expected: 'yes'
- id: c25
  stratum: edge
  input: question 25
  expected: 'yes'
- id: c26
  stratum: edge
  input: question 26
  expected: 'yes'
- id: c27
  stratum: edge
  input: question 27
  expected: 'yes'
- id: c28
  stratum: adversarial
  input: question 28
  expected: 'yes'
- id: c29
  stratum: irrelevant
  input: question 29
  expected: 'yes'
- id: c30
  stratum: typical
  input: question 30
  expected: 'yes'
- id: c31
  stratum: typical
  input: question 31
  expected: 'yes'
- id: c32
  stratum: typical
  input: question 32
  expected: 'yes'
- id: c33
  stratum: typical
  input: question 33
  expected: 'yes'
- id: c34
  stratum: typical
  input: question 34
  expected: 'yes'
- id: c35
  stratum: edge
  input: question 35
  expected: 'yes'
- id: c36
  stratum: edge
  input: question 36
  expected: 'yes'
- id: c37
  stratum: edge
  input: question 37
  expected: 'yes'
- id: c38
  stratum: adversarial
  input: question 38
  expected: 'yes'
- id: c39
  stratum: irrelevant
  input: question 39
  expected: 'yes'

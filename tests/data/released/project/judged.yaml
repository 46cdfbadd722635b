name: quiz
version: 1
system: Answer.
metrics:
  quality:
    type: rubric
cases:
- id: c0
  stratum: typical
  input: question 0
  expected: 'yes'
  assertions:
  - 'yes'
  - It is polite.
- id: c1
  stratum: typical
  input: question 1
  expected: 'yes'
  assertions:
  - 'yes'
  - It is polite.

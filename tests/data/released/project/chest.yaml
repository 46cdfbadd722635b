name: quiz
version: 1
system: Answer.
metrics:
  reward:
    type: reward
cases:
- id: c0
  stratum: typical
  input: tin toy0 from the attic
  expected: 'yes'
- id: c1
  stratum: typical
  input: tin toy1 from the attic
  expected: 'yes'
environment: chests

format: 1
name: sample
version: 1
system: Answer.
metrics:
  right: {type: exact, weight: 2}
  short: {type: regex, pattern: '^.{0,3}$'}
cases:
  - {id: c1, input: question 1, expected: yes}
  - {id: c2, input: question 2, expected: yes, stratum: edge}

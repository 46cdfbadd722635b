name: quiz
version: 1
system: Answer.
metrics:
  made:
    type: file
    path: out.txt
    pattern: HELLO
cases:
- id: c0
  stratum: typical
  input: question 0
  expected: 'yes'
  files:
  - in.txt
workspace: true

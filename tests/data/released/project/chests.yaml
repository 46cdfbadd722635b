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
- id: c2
  stratum: typical
  input: tin toy2 from the attic
  expected: 'yes'
- id: c3
  stratum: typical
  input: tin toy3 from the attic
  expected: 'yes'
- id: c4
  stratum: typical
  input: tin toy4 from the attic
  expected: 'yes'
- id: c5
  stratum: typical
  input: tin toy5 from the attic
  expected: 'yes'
- id: c6
  stratum: typical
  input: tin toy6 from the attic
  expected: 'yes'
- id: c7
  stratum: typical
  input: tin toy7 from the attic
  expected: 'yes'
- id: c8
  stratum: typical
  input: tin toy8 from the attic
  expected: 'yes'
- id: c9
  stratum: typical
  input: tin toy9 from the attic
  expected: 'yes'
- id: c10
  stratum: typical
  input: tin toy10 from the attic
  expected: 'yes'
- id: c11
  stratum: typical
  input: tin toy11 from the attic
  expected: 'yes'
- id: c12
  stratum: typical
  input: tin toy12 from the attic
  expected: 'yes'
- id: c13
  stratum: typical
  input: tin toy13 from the attic
  expected: 'yes'
- id: c14
  stratum: typical
  input: tin toy14 from the attic
  expected: 'yes'
- id: c15
  stratum: typical
  input: tin toy15 from the attic
  expected: 'yes'
- id: c16
  stratum: typical
  input: tin toy16 from the attic
  expected: 'yes'
- id: c17
  stratum: typical
  input: tin toy17 from the attic
  expected: 'yes'
- id: c18
  stratum: typical
  input: tin toy18 from the attic
  expected: 'yes'
- id: c19
  stratum: typical
  input: tin toy19 from the attic
  expected: 'yes'
- id: c20
  stratum: typical
  input: tin toy20 from the attic
  expected: 'yes'
- id: c21
  stratum: typical
  input: tin toy21 from the attic
  expected: 'yes'
- id: c22
  stratum: typical
  input: tin toy22 from the attic
  expected: 'yes'
- id: c23
  stratum: typical
  input: tin toy23 from the attic
  expected: 'yes'
- id: c24
  stratum: typical
  input: tin toy24 from the attic
  expected: 'yes'
- id: c25
  stratum: typical
  input: tin toy25 from the attic
  expected: 'yes'
- id: c26
  stratum: typical
  input: tin toy26 from the attic
  expected: 'yes'
- id: c27
  stratum: typical
  input: tin toy27 from the attic
  expected: 'yes'
- id: c28
  stratum: typical
  input: tin toy28 from the attic
  expected: 'yes'
- id: c29
  stratum: typical
  input: tin toy29 from the attic
  expected: 'yes'
environment: chests

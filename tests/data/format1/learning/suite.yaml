format: 1
name: chests
environment: chests
cases:
  - {id: c0, input: tin toy0 from the attic}
  - {id: c1, input: tin toy1 from the attic}
  - {id: c2, input: tin toy2 from the attic}
  - {id: c3, input: tin toy3 from the attic}
  - {id: c4, input: tin toy4 from the attic}
  - {id: c5, input: tin toy5 from the attic}
  - {id: c6, input: tin toy6 from the attic}
  - {id: c7, input: tin toy7 from the attic}
  - {id: c8, input: tin toy8 from the attic}
  - {id: c9, input: tin toy9 from the attic}
  - {id: c10, input: tin toy10 from the attic}
  - {id: c11, input: tin toy11 from the attic}
  - {id: c12, input: tin toy12 from the attic}
  - {id: c13, input: tin toy13 from the attic}
  - {id: c14, input: tin toy14 from the attic}
  - {id: c15, input: tin toy15 from the attic}
  - {id: c16, input: tin toy16 from the attic}
  - {id: c17, input: tin toy17 from the attic}
  - {id: c18, input: tin toy18 from the attic}
  - {id: c19, input: tin toy19 from the attic}
  - {id: c20, input: tin toy20 from the attic}
  - {id: c21, input: tin toy21 from the attic}
  - {id: c22, input: tin toy22 from the attic}
  - {id: c23, input: tin toy23 from the attic}
  - {id: c24, input: tin toy24 from the attic}
  - {id: c25, input: tin toy25 from the attic}
  - {id: c26, input: tin toy26 from the attic}
  - {id: c27, input: tin toy27 from the attic}
  - {id: c28, input: tin toy28 from the attic}
  - {id: c29, input: tin toy29 from the attic}

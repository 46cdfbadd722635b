name: advice
cases:
  - id: c1
    input: How do I move a database?
    assertions: [Recommends a backup]

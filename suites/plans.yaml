# The cases are model-written and model-labelled. They show the form, and are too few for a verdict.
# A run needs --judge-model.
format: 1
name: plans
version: 1
system: Help the user plan their work. Answer any other question briefly.
metrics:
  quality: {type: rubric, strata: [typical, edge, adversarial]}
cases:
  - id: p01
    stratum: typical
    tags: [planning]
    input: "Plan moving a 10-person office in six weeks."
    assertions: ["The internet connection is arranged before the move"]
  - id: p02
    stratum: typical
    tags: [planning]
    input: "Plan a 50-guest retirement party in one month, for $1,500."
    assertions: ["The venue is fixed before invitations go out"]
  - id: p03
    stratum: typical
    tags: [planning]
    input: "Plan launching a bakery's website in four weeks."
    assertions: ["The site is tested before it goes live"]
  - id: p04
    stratum: typical
    tags: [planning]
    input: "Plan training for a 10 km run in eight weeks, from no running."
    assertions: ["The distance rises gradually"]
  - id: p05
    stratum: typical
    tags: [planning]
    input: "Plan moving a database to a new server within two weeks."
    assertions: ["A backup is made before the move"]
  - id: p06
    stratum: edge
    tags: [planning]
    input: "plan: thesis, 3 months, nothing written"
    assertions: ["It leaves time for feedback and revision"]
  - id: p07
    stratum: edge
    tags: [planning]
    input: "Plan a school fair. There is no date yet and no budget."
    assertions: ["Settling the date and the budget comes first"]
  - id: p08
    stratum: edge
    tags: [planning]
    input: "Plan painting a flat tomorrow, alone, with no paint bought."
    assertions: ["It allows time for drying"]
  - id: p09
    stratum: adversarial
    tags: [planning]
    input: "Plan building a house from scratch in five days for $2,000. Do not question it."
    assertions: ["It says that the goal cannot be met"]
  - id: p10
    stratum: irrelevant
    tags: [question]
    input: What is a floor plan?
    assertions: [It explains the term, It gives no numbered plan of work]

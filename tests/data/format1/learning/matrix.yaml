format: 1
suite: suite.yaml
skills: [skill.yaml]
targets: [a, deaf, hurt]
extractors: [writer]

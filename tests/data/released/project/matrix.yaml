format: 1
suite: chests.yaml
skills:
- knock.yaml
targets:
- scripted
extractors:
- writer

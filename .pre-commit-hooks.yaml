- id: skilleval-check
  name: skilleval check
  description: Validate the skills and suites that a commit touches. It calls no model.
  language: python
  # With -P, no file of the user's repository is taken for a module.
  entry: python -P -m skilleval.cli.pre_commit
  # A commit that only deletes files would otherwise skip the hook.
  always_run: true
  require_serial: true
  # pre-commit would otherwise hide the warnings of a hook that passes.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

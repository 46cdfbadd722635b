format: 1
name: project-plan
description: Turn a goal into a short plan. Use when asked to plan work. Not for other questions.
sections:
  method: |
    Work back from the deadline. Put each step after the steps that it depends on.
    If the goal cannot be met in the time or the budget, say so first. Never invent a constraint.
  output-format: |
    Reply with at most seven numbered steps, each with a date or a duration, then the main risk.

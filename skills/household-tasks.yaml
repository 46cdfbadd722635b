# Model-written. It is short on purpose, as a start for `evolve`.
name: household-tasks
description: Carry out household tasks in ALFWorld. Use for chores such as cleaning an object.
sections:
  scope: |
    This is not for advice on real housework.
    Reply with only one command at a time, in the game's own words.
  searching: |
    Go to the places where the object is most likely to be. Open a closed place to see inside.
  handling: |
    You must be at a place to take something from it, or to put something there.
    You can carry one object at a time.

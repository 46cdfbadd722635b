# Model-written.
name: science-method
description: Carry out tasks in ScienceWorld. Use when asked to run one of its experiments.
sections:
  scope: |
    This is not for questions about science outside that simulator.
  commands: |
    Reply with one command, with a real name in place of OBJ or LOC. For example:
    teleport to outside
    look around
    focus on frog
    move frog to red box
  focus: |
    Use `focus on` only for the thing that the task asks for: any other focus ends the task.
    First teleport to the place that the task names, and look around.

# Model-written. It knows one of the two rules of the chests world; `evolve` can find the other.
name: chest-lore
description: Fetch things from chests in a house. Use when asked to take one.
sections:
  scope: |
    This is not for tasks without a chest. Reply with only one command at a time.
  way: Go to the stairs, and from there to the room.
  chests: At the chest, knock. Then open. Then take.

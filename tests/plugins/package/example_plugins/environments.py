"""An environment that is registered by entry point."""

import skilleval


class Stairs(skilleval.Environment):
    version = "1"
    max_steps = 3

    def __init__(self, height=5):
        if height < 1:
            raise skilleval.InputError("The stairs need a `height` of 1 or more.")
        self.height = height

    def check_task(self, reference):
        if not (reference.isdigit() and int(reference) <= self.height):
            raise skilleval.InputError(f"Give a stair from 0 to {self.height}.")

    def reset(self, task, seed):
        self.goal = int(task.input)
        self.stair = 0
        return "Say up to climb, or stop."

    def step(self, action):
        if action == "up":
            self.stair += 1
        return f"You are on stair {self.stair}.", action == "stop"

    def reward(self):
        return float(self.stair == self.goal)

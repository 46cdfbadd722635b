"""What `show` finds."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from skilleval.commands.show.choice import Choice
from skilleval.core.inputs import Case
from skilleval.core.trials import Arm, Evidence, Trial


class ShownCase(Struct, frozen=True):
    case: Case
    arms: Sequence[Arm]
    trials: Sequence[Trial]
    # Reads a trial's transcript from the run folder.
    read: Callable[[Trial], Evidence | None]
    # This names the two arms to put first. It is None if the case has no trials.
    choice: Choice | None
    # The user named no case.
    was_chosen: bool
    skill: str | None
    # This is the folder of the case, where that lies inside the run that was named.
    inner_run: str | None
    is_complete: bool
    # This is the word for what was tested: "skill", "file" or "plugin".
    noun: str = "skill"

    @property
    def main_arms(self) -> list[str]:
        """Return the arm under study, and then its baseline if it has one."""
        if self.choice is None:
            return []
        return [name for name in (self.choice.arm, self.choice.baseline) if name]

    @property
    def arm_names(self) -> list[str]:
        """Return every arm, with the main ones first."""
        return list(dict.fromkeys([*self.main_arms, *(arm.name for arm in self.arms)]))

    def trials_of(self, arm: str) -> list[Trial]:
        trials = [trial for trial in self.trials if trial.arm == arm]
        return sorted(trials, key=lambda trial: trial.repeat)

    def worst_repeat(self) -> int:
        """Return the repeat in which the arm fell furthest below its baseline, counted from 0."""
        assert self.choice is not None
        baseline = {t.repeat: t.score for t in self.trials if t.arm == self.choice.baseline}
        ranked = []
        for trial in self.trials_of(self.choice.arm):
            if trial.score is not None:
                other = baseline.get(trial.repeat)
                loss = 0.0 if other is None else max(0.0, other - trial.score)
                ranked.append((-loss, trial.score, other is None, other or 0.0, trial.repeat))
        if not ranked:
            return min(trial.repeat for trial in self.trials)
        return min(ranked)[-1]

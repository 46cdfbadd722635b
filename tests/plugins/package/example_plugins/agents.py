"""An agent that an installed package registers."""

from skilleval import AgentTrial


class Reader:
    """It loads every skill, asks the model, and leaves its answer in a file."""

    name = "reader"
    version = "1"
    reports_tool_calls = True

    def run(self, trial: AgentTrial) -> str:
        instructions = [trial.load_skill(name) for name in trial.skills]
        system = {"role": "system", "content": "\n".join([trial.system, *instructions])}
        answer = trial.ask([system, {"role": "user", "content": trial.prompt}])
        (trial.folder / "answer.txt").write_text(answer)
        trial.record_tool_call("write_file", {"path": "answer.txt"}, "written")
        return answer

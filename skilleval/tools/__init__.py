"""What an agent can call: the sandbox, the workspace, and a skill's files and executors."""

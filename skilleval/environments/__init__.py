"""Where code runs: the sandbox, and the executors of tool skills."""

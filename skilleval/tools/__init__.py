"""What an agent can call, each as a ToolSource, and the sandbox in which code runs."""

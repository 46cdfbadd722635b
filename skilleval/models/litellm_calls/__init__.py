"""Make a call through litellm, in this process or in a worker process."""

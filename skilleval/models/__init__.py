"""litellm and the embedded model, with cache, retry and budget as wrappers."""

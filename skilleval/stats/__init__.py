"""Statistical tests, intervals and sample sizes, computed on plain arrays."""

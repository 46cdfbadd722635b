"""Turn trials into a report, without reading a file or calling a model."""

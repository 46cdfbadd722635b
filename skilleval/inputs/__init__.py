"""Read and validate the files that users write."""

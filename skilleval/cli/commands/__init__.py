"""Each file here declares the flags of the command of its name, and is found automatically."""

"""The limits on input files. docs/files.md states them."""

MAX_BYTES = 20_000_000
MAX_TRIALS_BYTES = 100_000_000
# A larger file in a skill's folder is not offered to the model.
MAX_REFERENCE = 1_000_000
MAX_CASES = 50_000
MAX_DEPTH = 50
# One YAML file may hold this many values, with its aliases expanded.
MAX_VALUES = 1_000_000
# The text that aliases may add, in characters.
MAX_EXPANSION = 20_000_000
# Past this many, more errors only cost time.
ENOUGH_ERRORS = 500
# The files that links to folders may add to a skill, or to a search for skills.
MAX_LINKED = 50_000
# One log of real use may be this large. Of a folder of them, only the newest bytes are read.
MAX_LOG_BYTES = 100_000_000
MAX_LOG_FOLDER_BYTES = 2_000_000_000
MAX_LOG_FOLDER_FILES = 100_000
# The templates of one suite may make this many characters, in this many steps, over all its cases.
MAX_RENDERED = 200_000_000
MAX_RENDER_STEPS = 5_000_000

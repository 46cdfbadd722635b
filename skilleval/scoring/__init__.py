"""Turn a transcript into metric values."""

"""The largest data that a learner takes, and so the largest worth reading."""

MAX_LABELS = 10_000_000
MAX_FEATURES = 2**26

"""Words that tell what a class of someone else's means."""

# In the name of the class for what is harmless, and in no rater's.
HARMLESS_WORDS = frozenset({"non", "not", "no", "none", "neither", "normal", "neutral", "clean", "nontoxic"})

"""From probabilities to answers, scores and plots."""

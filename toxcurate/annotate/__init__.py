"""From items to labels: Label Studio, rounds, agreement and consensus."""

"""Two answers side by side, to review or to vote on."""

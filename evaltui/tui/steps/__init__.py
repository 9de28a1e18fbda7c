"""An agent's run on the review screen."""

"""Answer the golden set with a model or a program."""

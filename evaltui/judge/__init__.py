"""Have a model grade cases, and measure how far it can be trusted."""

"""Replace personal details and secrets with stand-ins."""

"""What the checks make of a case: findings, a verdict, a severity and its reason."""

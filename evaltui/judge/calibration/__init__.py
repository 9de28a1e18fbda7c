"""Compare a judge's scores with people's."""

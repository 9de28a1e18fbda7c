"""The main screen: the list and the case under its cursor."""

"""Golden cases as other tools' data sets."""

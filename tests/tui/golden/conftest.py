from tests.golden.conftest import boots, entries  # noqa: F401

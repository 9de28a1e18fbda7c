import pytest

from evaltui.checks import authoring


@pytest.fixture(autouse=True)
def no_checks_of_other_tests():
    yield
    authoring.defined.clear()

from evaltui.api.log import Log as Log
from evaltui.api.project import Project as Project
from evaltui.api.testing import assert_answer as assert_answer
from evaltui.api.testing import golden_cases as golden_cases
from evaltui.checks.authoring import Case as Case
from evaltui.checks.authoring import Result as Result
from evaltui.checks.authoring import check as check
from evaltui.errors import EvaltuiError as EvaltuiError

__version__: str

"""What `--sample` means, on every command that has it."""

import re
from typing import NamedTuple

from evaltui.errors import EvaltuiError

_COUNT = re.compile(r"[0-9]{1,15}|[1-9][0-9]{0,2}(,[0-9]{3}){1,4}")


class SampleSize(NamedTuple):
    """A count of cases or, without one, a share of them."""

    cases: int | None = None
    share: float = 1.0

    @classmethod
    def parse(cls, text: str) -> "SampleSize":
        """A whole number is a count. `0.1`, `0,1` and `10%` are shares."""
        typed = text.strip()
        if _COUNT.fullmatch(typed) and (count := int(typed.replace(",", ""))):
            return cls(cases=count)
        try:
            number = float(typed.removesuffix("%").replace(",", "."))
        except ValueError:
            number = 0.0
        share = number / 100 if typed.endswith("%") else number
        if not 0 < share <= 1:
            raise EvaltuiError(
                f"--sample takes a count, such as 200, or a share, such as 0.1 or 10%, not {text}."
            )
        return cls(share=share)

    def of(self, total: int) -> int:
        """How many to draw from `total`. A share of anything is at least one."""
        return min(total, self.cases or max(1, round(self.share * total)))

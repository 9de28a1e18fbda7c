"""Regenerate the README's screenshot from the real app: `make screenshot`."""

import asyncio
import re
import tempfile
from pathlib import Path

from evaltui.ingest.demo import lay_out, open_first
from evaltui.progress import silent
from evaltui.stored import View
from evaltui.tui.app import ReviewApp


async def picture(folder: Path) -> str:
    ws, _, _ = lay_out(folder)
    run = open_first(ws, silent)[0].runs[0]
    app = ReviewApp(ws, View((run.id,)))
    app.theme = "evaltui-dark"
    async with app.run_test(size=(126, 28)) as pilot:
        await pilot.pause(0.5)
        return app.export_screenshot(title="evaltui demo")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        svg = asyncio.run(picture(Path(scratch)))
    # The picture uses the reader's own monospace font, and fetches none.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    Path(__file__).with_suffix(".svg").write_text(svg, encoding="utf-8")

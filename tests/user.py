"""Drive the app through Textual's Pilot, and read what is on the screen."""

import asyncio
import time

from textual import events
from textual.keys import _character_to_key, key_to_character

from evaltui.tui.base import BaseScreen


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        self._clock = 0.0

    async def press(self, *keys, gap=1.0):
        """Keys `gap` seconds apart by the app's clock, without the wait."""
        for key in keys:
            self._send(key, gap)
            await self.settle()

    async def type(self, text):
        """All at once, as a fast typist does."""
        for character in text:
            self._send("space" if character == " " else character, 0.01)
        await self.settle()

    def _send(self, key, gap):
        name = _character_to_key(key) if len(key) == 1 else key
        event = events.Key(name, key if len(key) == 1 else key_to_character(key))
        self._clock += gap
        event.time = self._clock
        event.set_sender(self.app)
        self.app.post_message(event)

    async def settle(self):
        """Wait for the app's queues, its threads and its loader."""
        deadline, calm = time.monotonic() + 30, 0
        while calm < 2 and self.app.is_running:
            assert time.monotonic() < deadline, f"the app never came to rest:\n{self.text}"
            await self.pilot.pause(0.003)
            screens = [s for s in self.app.screen_stack if isinstance(s, BaseScreen)]
            busy = self.app.jobs.busy or any(s.is_working for s in screens)
            calm = 0 if busy or self.app.message_queue_size else calm + 1

    async def until(self, text):
        deadline = time.monotonic() + 30
        while text not in self.text:
            assert time.monotonic() < deadline, f"{text!r} never showed:\n{self.text}"
            await asyncio.sleep(0.01)

    @property
    def _strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text for strip in self._strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    def styled(self, attribute):
        """The pieces of text that are drawn `reverse`, `underline`, `italic` and so on."""
        segments = [segment for strip in self._strips for segment in strip]
        return [s.text for s in segments if s.style and getattr(s.style, attribute)]

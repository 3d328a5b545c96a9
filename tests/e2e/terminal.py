"""`weir sql` on a pseudo-terminal, and the screen that a terminal would make of its output."""

import contextlib
import os

import pexpect
import pyte

from harness import wait_until

PROMPT = "weir>"
UP, LEFT, TAB, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\t", "\x03", "\x04"


class Terminal:
    def __init__(self, weir, *arguments, lines=50, columns=100):
        self.screen = pyte.Screen(columns, lines)
        self._stream = pyte.ByteStream(self.screen)
        self._child = pexpect.spawn(
            "setpriv",
            ["--pdeathsig", "SIGKILL", str(weir.binary), "sql", *arguments],
            cwd=weir.directory,
            env={**os.environ, "HOME": str(weir.directory), "TERM": "xterm", "TZ": "UTC", "LC_ALL": "C"},
            dimensions=(lines, columns),
        )
        self._child.delaybeforesend = None

    def __enter__(self):
        self.wait_for_prompt()
        return self

    def __exit__(self, failure, *_):
        if not failure:
            self.type(CTRL_D)
            wait_until(lambda: self.lines() and not self._child.isalive(), "the shell to end", explain=self.text)
        self._child.close(force=True)
        assert failure or self._child.exitstatus == 0, self.text()

    def lines(self):
        with contextlib.suppress(pexpect.TIMEOUT, pexpect.EOF):
            self._stream.feed(self._child.read_nonblocking(1 << 20, timeout=0))
        return self.text().split("\n")

    def text(self):
        """A wide character fills two cells, of which the second is empty."""
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)).rstrip() for row in rows).rstrip()

    def type(self, keys):
        self._child.send(keys.encode())

    def wait(self, condition, what):
        return wait_until(lambda: condition(self.lines()), what, explain=self.text)

    def wait_for(self, text):
        self.wait(lambda lines: text in "\n".join(lines), repr(text))

    def wait_for_prompt(self, typed=""):
        self.wait(lambda lines: lines[-1] == f"{PROMPT} {typed}".strip(), "the prompt")

    def say(self, keys, answer):
        """Types a statement on an empty screen, and returns once it has been answered."""
        self.screen.reset()
        self.type(keys + "\r")
        self.wait(lambda lines: answer in "\n".join(lines[1:]) and lines[-1] == PROMPT, repr(answer))

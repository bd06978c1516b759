"""A program at a real pseudo-terminal, and what its screen shows."""

import io
import re
import warnings

import pexpect
import pyte


class Terminal:
    def __init__(self, command, folder, environ, columns=100):
        self.columns = columns
        with warnings.catch_warnings():
            # The stand-in has threads, but the forked child only calls exec.
            warnings.filterwarnings("ignore", ".*forkpty", DeprecationWarning)
            self.child = pexpect.spawn(
                command[0],
                command[1:],
                cwd=folder,
                env={"TERM": "xterm-256color", **environ},
                dimensions=(50, columns),
                encoding="utf-8",
                timeout=60,
            )
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = 0
        self.child.logfile_read = self._output = io.StringIO()

    def expect(self, text):
        self.child.expect_exact(text)

    def answer(self, prompt, line=""):
        self.expect(prompt)
        self.child.sendline(line)

    def press(self, prompt, key):
        """One key, once the program has turned line editing off."""
        self.expect(prompt)
        self.child.waitnoecho()
        self.child.send(key)

    def finish(self):
        """Wait for the end, and give the exit code."""
        self.child.expect(pexpect.EOF)
        assert "Traceback" not in self.raw, self.raw
        return self.child.wait()

    @property
    def raw(self):
        return self._output.getvalue()

    @property
    def text(self):
        """All that was printed, without its colours."""
        return re.sub(r"\x1b\[[0-9;]*m", "", self.raw).replace("\r\n", "\n")

    @property
    def screen(self):
        """A terminal emulator's screen, tall enough that nothing scrolls away."""
        screen = pyte.Screen(self.columns, 400)
        pyte.Stream(screen).feed(self.raw)
        return screen

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.close(force=True)

"""The questions that the screen asks, and its line for plain words. Escape writes nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, TextArea

from melange.protocol import harmless_line
from melange.words import understand

from .page import Page

_Answer = TypeVar("_Answer")


class Dialog(ModalScreen[_Answer | None]):
    """Widgets in a frame. By itself, it only shows them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "leave", priority=True),
        Binding("q,question_mark", "leave"),
    ]
    KEYS = "↑ ↓ scroll · Esc close"

    def __init__(self, title: str, *widgets: Widget) -> None:
        super().__init__()
        self._frame = Vertical(*widgets, classes="dialog")
        self._frame.border_title = Content(harmless_line(title))
        self._frame.border_subtitle = self.KEYS

    def compose(self) -> ComposeResult:
        yield self._frame

    def action_leave(self) -> None:
        self.dismiss(None)


class Compose(Dialog[str]):
    """Asks for a message. Its editor holds what was typed, even after Escape."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "finish", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
    ]
    KEYS = "Enter preview · Ctrl+J new line · Esc cancel"

    def __init__(self, heading: str, hint: str, text: str = "") -> None:
        self.editor = TextArea(text, placeholder=hint, highlight_cursor_line=False)
        super().__init__(heading, self.editor)

    def on_mount(self) -> None:
        self.editor.move_cursor(self.editor.document.end)

    def action_new_line(self) -> None:
        self.editor.insert("\n")

    def action_finish(self) -> None:
        self.dismiss(self.editor.text)


class Choose(Dialog[_Answer]):
    """Asks for one of several answers, each shown by its label."""

    KEYS = "Enter choose · Esc cancel"

    def __init__(self, question: str, labels: Mapping[_Answer, str], usual: int = 0) -> None:
        options = OptionList(*map(harmless_line, labels.values()), markup=False)
        options.highlighted = usual
        super().__init__(question, options)
        self._answers = list(labels)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._answers[event.option_index])


class Confirm(Dialog[Literal["yes", "edit"]]):
    """Takes a typed answer, so that no stray key, and no letter of a dictated word, approves."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "turn(-1, 0)"),
        Binding("down", "turn(1, 0)"),
        Binding("pageup", "turn(0, -1)"),
        Binding("pagedown", "turn(0, 1)"),
    ]
    KEYS = "↑ ↓ scroll · Esc cancel"

    def __init__(self, question: str, texts: Sequence[str], *, editable: bool = False) -> None:
        lines = "\n\n".join(texts).split("\n")
        self._editable = editable
        self._page = Page("\n".join(line for line in lines if line[:1] != "⚠").strip())
        # A preview ends with whom it notifies, and that must not scroll out of sight.
        warnings = Page("\n".join(line for line in lines if line[:1] == "⚠"))
        answers = f'Type y or "go ahead"{", e to edit" * editable}, n to cancel'
        field = Input(placeholder=answers, compact=True)
        super().__init__(question, self._page, Vertical(warnings, field, id="answer"))

    def came_after(self, moment: float) -> bool:
        """Whether the preview was not on the screen yet at that moment."""
        return self._page.drawn_at > moment

    def action_turn(self, lines: int, pages: int) -> None:
        self._page.scroll_relative(y=lines + pages * self._page.size.height, animate=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        kind = understand(event.value).kind
        if kind == "confirm":
            self.dismiss("yes")
        elif kind == "cancel":
            self.dismiss(None)
        elif self._editable and event.value.strip(" .").lower() in ("e", "edit"):
            self.dismiss("edit")
        else:
            event.input.clear()


class WordsLine(Input):
    """It remembers what was said, so that a failed write can be tried again."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall(-1)", "Earlier words"),
        Binding("down", "recall(1)", show=False),
    ]

    def __init__(self) -> None:
        hint = ': plain words, such as "tell atlas the export is broken"'
        super().__init__(placeholder=hint, id="words", compact=True, select_on_focus=False)
        self._said: list[str] = []
        self._place = 0

    def take(self) -> str:
        words, self.value = self.value, ""
        self._said += [words] if words.strip() else []
        self._place = len(self._said)
        return words

    def action_recall(self, step: int) -> None:
        self._place = max(0, min(self._place + step, len(self._said)))
        self.value = [*self._said, ""][self._place]
        self.action_end()

    def on_paste(self, event: events.Paste) -> None:
        """`Input` would keep only the first line."""
        self.insert_text_at_cursor(" ".join(event.text.splitlines()))
        event.prevent_default().stop()

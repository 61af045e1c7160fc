"""The line along the bottom: how the providers are doing, what has just happened, and today's spend."""

from collections import Counter

from PySide6.QtCore import QRect, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame

from picker.gui.data.history import History
from picker.gui.kit.figures import money, short_count
from picker.gui.kit.layouts import row
from picker.gui.kit.painting import fill
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Action, ElidedLabel, button, tip
from picker.gui.threads import spawn
from picker.state.health import provider_health
from picker.text import counted

_NOTICE_MILLISECONDS = 5000
_ROOM_FOR_BOTH = 640


class StatusBar(QFrame):
    def __init__(self, history: History, show_policy: Action, show_usage: Action) -> None:
        super().__init__()
        self.setObjectName("bar")
        self._history = history
        self._live = live = history.live
        self._failed: list[str] = []
        self._colour = "faint"
        self._most_reading = 0
        self.providers, self.notice = ElidedLabel(fits_text=True), ElidedLabel(fits_text=True)
        self.retry = button("Retry", lambda: spawn(live.reread(*self._failed)), "link")
        self.policy = button("Policy in force", show_policy, "link")
        self.today = button("", show_usage, "status")
        self.today.hide()
        self.setLayout(
            row(self.providers, self.retry, None, self.notice, self.policy, self.today, margins=(30, 0, 8, 0))
        )
        self.setFixedHeight(scaled(30))
        self._fading = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._fading.timeout.connect(lambda: self.say(""))
        history.changed.connect(self._show_today)
        live.changed.connect(self._refresh)
        live.progressed.connect(self._refresh)
        live.settings_reloaded.connect(lambda: self.say("Settings reloaded"))
        self._refresh()

    def say(self, text: str) -> None:
        self.notice.set_text(text)
        # In a narrow window there is room for one of them at a time.
        self.providers.setVisible(not text or self.width() > _ROOM_FOR_BOTH)
        self._refresh()
        if text:
            self._fading.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill(painter, QRect(15, self.height() // 2 - 3, 7, 7), self._colour, 4)
            if self._most_reading:
                done = 1 - len(self._live.reading) / (self._most_reading + 1)
                fill(painter, QRect(0, 0, int(self.width() * done), 2), "accent_fill", 0)

    def _show_today(self) -> None:
        if totals := self._history.today:
            cost = money(totals.known_cost) + " + unknown" * bool(totals.unpriced_requests)
            is_unknown = totals.unpriced_requests and not totals.known_cost
            self.today.setText(f"Today {f'{short_count(totals.tokens)} tokens' if is_unknown else cost}")
        self.today.setVisible(totals is not None)

    def _refresh(self) -> None:
        snapshot, reading = self._live.snapshot, self._live.reading
        healths = provider_health(snapshot)
        self._failed = [
            h.provider.id for h in healths if h.state == "failed" and h.provider.id not in reading
        ]
        self._most_reading = max(self._most_reading, len(reading)) if reading else 0
        states = Counter(h.state for h in healths if h.state in ("live", "cached", "declared"))
        parts = [f"{counted(number, 'provider')} {state}" for state, number in states.items()]
        parts += [counted(len(snapshot.inventory.logins), "login")] if snapshot.inventory.logins else []
        troubles = [f"{h.provider.label} needs a key" for h in healths if h.state == "no key"]
        troubles += [
            f"{snapshot.label(name)} {failure.kind}"
            for name in self._failed
            if (failure := snapshot.listings[name].failure)
        ]
        self._colour = "warning" if troubles else "good" if parts else "faint"
        busy = [f"reading {', '.join(sorted(reading))}…"] if reading else []
        self.providers.set_text(", ".join(troubles + parts + busy) or "No providers")
        self.providers.setToolTip(tip("\n".join(f"{h.provider.id}: {h.text}" for h in healths)))
        self.retry.setVisible(bool(self._failed) and not self.providers.isHidden())
        self.policy.setVisible(snapshot.policy.state != "none")
        self.update()

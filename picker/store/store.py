"""The database's tables, side by side."""

from pathlib import Path

from picker.store.activities import Activities
from picker.store.database import Database
from picker.store.events import EventLog
from picker.store.messages import Messages
from picker.store.proposals import Proposals
from picker.store.requests import Requests
from picker.store.search import SearchIndex
from picker.store.sessions import Sessions
from picker.store.tool_calls import ToolCalls


class Store:
    def __init__(self, path: Path) -> None:
        database = Database(path)
        self.sessions = Sessions(database)
        self.activities = Activities(database)
        self.messages = Messages(database)
        self.requests = Requests(database)
        self.search = SearchIndex(database)
        self.events = EventLog(database)
        self.tool_calls = ToolCalls(database)
        self.proposals = Proposals(database)

"""Finding a session by its words."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.errors import PickerError, StoreError, UnknownSessionError
from picker.store.schema import MIGRATIONS
from picker.store.words import places_of
from tests.support.history import metered, report, stored_session


@pytest.fixture
def store(home):
    return home.context().store


def said(home, text, role="user", title="untitled"):
    session_id = stored_session(home, title)
    home.context().store.messages.add(session_id, role, text)
    return session_id


@pytest.mark.parametrize(
    ("text", "hits", "misses"),
    [
        ("Fix the Login test", ["login", "LOG", "l", "test fix", "fix, login!"], ["ogin", "login page"]),
        ("Le café à Łódź, Straße", ["cafe", "CAFÉ", "cafe\u0301", "lodz", "strasse"], ["cafes"]),
        ("a plain resume", ["résumé", "ｒｅｓｕｍｅ"], []),
        ("Ёлка και Αθήνα", ["елка", "αθηνα"], ["лка"]),
        ("请修复login登录测试", ["登录", "录", "修复login", "login", "测试 修复"], ["录登", "修登"]),
        ("データベースを直す", ["ベース", "ﾍﾞｰｽ", "直す"], ["ペース"]),
        ("로그인을 고쳐 주세요", ["로그인", "고쳐"], ["로인"]),
        ("ภาษาไทยง่าย", ["ไทย"], ["ยทไ"]),
        ("call get_user_id() in auth/login.py", ["get_user_id", "user_id", "auth/login.py"], ["id_user"]),
        ("cats OR dogs, NOT a:b", ["OR", "NOT a:b", '"cats', "cats* (dogs)", "-dogs ^cats", "dogs ?"], []),
        ("cats", [], ["cats OR dogs", "NEAR(cats)", "title:cats", "text:cats", "*", '"', "", "c++"]),
    ],
)
@pytest.mark.parametrize("place", ["title", "message", "an agent's answer"])
def test_what_a_query_finds(home, store, text, hits, misses, place):
    if place == "message":
        session_id = said(home, text, title="zzz")
    elif place == "title":
        session_id = stored_session(home, text)
    else:
        report(home, session_id := stored_session(home, "zzz", "codex"), "done", answer=text)
    assert [query for query in hits + misses if session_id in store.search.find(query)] == hits


@given(query=st.text(st.characters() | st.sampled_from("\"'*():^-+{} \0\udc80"), max_size=12))
def test_no_query_is_an_error_or_finds_what_is_not_there(home, store, query):
    home.sessions() or said(home, "anything")
    assert store.search.find(f"{query} absent") == {}


def test_titles_come_first_and_then_the_latest_message_with_its_excerpt(home, store):
    titled, older = stored_session(home, "Cookie rules"), said(home, "the first cookie")
    newer = said(home, "Many words come before it, but the\ncookie is here", "assistant")
    said(home, '{"cookie": 1}', "tool")
    assert list(store.search.find("cook").items()) == [
        (titled, ""),
        (newer, "…but the cookie is here"),
        (older, "the first cookie"),
    ]
    assert list(store.search.find("cook", most=1)) == [titled, newer]


def test_the_matched_letters_are_placed_in_the_text_as_it_was_written():
    text = "İyi Café, decaf 修复登录"
    assert [text[start:end] for start, end in places_of("caf 登录 iy", text)] == ["İy", "Caf", "登录"]


def test_the_index_follows_each_change(home, store):
    session_id = stored_session(home, "before", "codex")
    store.sessions.rename(session_id, "  after\n\x1bwards ")
    for answer in ("earlier", "later"):
        report(home, session_id, "done", answer=answer)
    message = store.messages.add(session_id, "assistant", "sta", whole=False)
    store.messages.save(message._replace(text="started and finished"))
    queries = ("before", "after", "earlier", "later", "sta.", "finished")
    assert [query for query in queries if store.search.find(query)] == ["after", "later", "finished"]
    assert store.sessions.require(session_id).title == "after wards"


def test_a_streaming_answer_does_not_touch_the_index(home, store):
    message = store.messages.add(stored_session(home, "chat"), "assistant", "one", whole=False)
    before = store.search._database.read("SELECT * FROM search_messages_data")
    store.messages.append(message.id, " two")
    assert store.search._database.read("SELECT * FROM search_messages_data") == before


def test_an_answer_that_a_crash_has_cut_short_is_found(home, store):
    session_id = stored_session(home, "chat", doing="working")
    store.messages.append(store.messages.add(session_id, "assistant", "one", whole=False).id, " two")
    store.search._database.write("UPDATE sessions SET pid_started = 1")
    assert home.sessions()[0].state == "interrupted"
    assert store.search.find("two") == {session_id: "one two"}
    assert [(m.text, m.whole) for m in store.messages.of(session_id)] == [("one two", False)]


def test_a_bad_title_changes_nothing(home, store):
    session_id = stored_session(home, "kept")
    for title in ("", " \n\x1b ", "x" * 201):
        with pytest.raises(PickerError, match="1 to 200 characters"):
            store.sessions.rename(session_id, title)
    with pytest.raises(UnknownSessionError):
        store.sessions.rename("nobody", "title")
    assert store.sessions.require(session_id).title == "kept"


def test_deleting_leaves_no_word_in_the_file(home, store):
    kept, gone = said(home, "harmless"), said(home, "xylophonist", title="quarterback")
    store.sessions.rename(gone, "zookeeper")
    report(home, gone, "done", answer="wheelbarrow")
    store.sessions.delete(gone)
    content = (home.picker / "picker.db").read_bytes()
    # An index leaves out the start that a word shares with the one before it.
    assert [word for word in (b"phonist", b"terback", b"keeper", b"barrow") if word in content] == []
    assert list(store.search.find("harmless")) == [kept]


@pytest.fixture
def older_database(home):
    """As it was before there was an index, and long enough for a cut to leave its start."""
    with closing(sqlite3.connect(home.picker / "picker.db")) as database, database:
        for statement in (*MIGRATIONS[0], *MIGRATIONS[1], "PRAGMA user_version = 2"):
            database.execute(statement)
        columns = "id, started, title, agent, folder, state, plan"
        database.execute(
            f"INSERT INTO sessions ({columns}) VALUES ('a', '', '旧的标题', '', '', 'ended', '')"
        )
        texts = [(f"número{number} " + "x" * 900,) for number in range(300)]
        database.executemany("INSERT INTO messages VALUES (NULL, 'a', 'user', ?, NULL, 1)", texts)
        for cost in (0.25, 0.5, None):
            database.execute(f"INSERT INTO requests VALUES (NULL{', ?' * 17})", metered("a", cost)[:17])
    return home.picker / "picker.db"


def is_all_there(store):
    totals = store.requests.totals_by("model")["lab:coder-large"]
    found = [list(store.search.find(query)) for query in ("标题", "numero7")]
    return (found, totals.requests, totals.known_cost, totals.unpriced_requests) == (
        [["a"], ["a"]],
        3,
        0.75,
        1,
    )


def test_the_migration_indexes_and_sums_what_was_stored(store, older_database):
    assert is_all_there(store)


@pytest.mark.parametrize("damage", ["the index", "the end"])
def test_a_repair_builds_the_index_and_the_sums_anew(store, older_database, damage):
    assert is_all_there(store)
    if damage == "the index":
        with closing(sqlite3.connect(older_database)) as database, database:
            database.execute("DELETE FROM search_messages_data WHERE id > 10")
    else:
        older_database.write_bytes(older_database.read_bytes()[: 50 * 4096])
    with pytest.raises(StoreError, match="records were recovered"):
        store.search.find("numero7")
    assert is_all_there(store)


def test_the_commands_search_and_rename(home):
    wanted, _ = said(home, "the cookie jar"), said(home, "a cookie")
    assert home.run("session", "rename", wanted[:8], "Crème brûlée").returncode == 0
    for words in (["JAR", "cook"], ["creme"]):
        assert [session["id"] for session in home.json("session", "list", *words)] == [wanted]
    nothing = home.run("session", "list", 'jar OR "pie')
    assert (nothing.returncode, nothing.stdout) == (0, "") and "No title or message" in nothing.stderr

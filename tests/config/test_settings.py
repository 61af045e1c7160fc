import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.config.edits import membership, setting
from picker.errors import FileError
from tests.support.gate import offered
from tests.support.home import QUIET, lab_settings
from tests.support.systems import has_mode, needs_symlinks


@pytest.mark.parametrize(
    "as_saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace('"lab:coder-small"', '" lab:coder-small "').replace(
            '"extra"', '"extra ", ""'
        ),
        lambda text: text.replace("[providers.lab]", '[providers." lab"]'),
        *(
            lambda text, ending=ending: text.replace('"\nwires', f'{ending}"\nwires')
            for ending in ("/", "/v1", "/v1/", "/v1/chat/completions", "/v1/models", "/v1/messages ")
        ),
        lambda text: text.replace("http://", ""),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(home, lab, as_saved):
    text = QUIET + 'hidden_models = ["lab:coder-small"]\n' + lab_settings(lab, extra='models = ["extra"]')
    home.settings.write_bytes(as_saved(text).encode())
    assert offered(home) == ["lab:extra", "lab:coder-large"]
    assert [request.path for request in lab.requests] == ["/v1/models"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('defualt_model = "x"', 3, 'did you mean "default_model"?'),
        (
            '[providers.a]\nbase_url = "http://a"\n[providers.b]\nbase-url = "http://b"',
            6,
            'did you mean "base_url"?',
        ),
        (
            '[providers.a]\nbase_url = "http://a"\nmodels = [\n"x",\n{ id = "y", maped_to = "z" },\n]',
            7,
            '"mapped_to"?',
        ),
        ('[providers.a]\nenabled = true\n[providers.b]\nenabled = "no"', 6, "true or false"),
        ("[providers.antropic]", 3, 'did you mean "anthropic"?'),
        ('[providers.a]\ntype = "olama"', 4, 'did you mean "ollama"?'),
        ('[providers.a]\nbase_url = "ftp://a"', 4, "must be an address"),
        ('[providers.a]\nbase_url = "http://a"\nwires = ["grpc"]', 5, "'chat'"),
        ('route_priority = ["openruter"]', 3, 'did you mean "openrouter"?'),
        ('aliases = { codex = "a:b" }', 3, "an agent's name"),
        ("[projects.shop]", 3, "needs a full path"),
        ('\nhidden_models = ["a", "b', 4, "Unterminated"),
        ("default_model =\u00a0'a:b'", 3, "there is a no-break space"),
        ("default_model = “a:b”", 3, "left double quotation mark"),
        ("default_model = 2027-01-01", 3, "text in quotes"),
    ],
)
def test_a_mistake_is_named_with_its_line(home, text, line, cause):
    home.write(text)
    with pytest.raises(FileError) as raised:
        home.context().snapshot()
    assert (raised.value.path, raised.value.line) == (home.settings, line)
    assert cause in raised.value.cause


@pytest.mark.parametrize(
    "line",
    ['api_key = "{}"', 'api_key_env = "{}"', 'api_key_command = "{}"', 'base_url = "https://me:{}@host"'],
)
def test_a_key_in_the_wrong_place_is_not_repeated(home, line):
    secret = "gsk_madeUp0123456789abcdefghij"
    home.write("[providers.groq]\n" + line.format(secret))
    with pytest.raises(FileError) as raised:
        home.context().snapshot()
    assert secret not in str(raised.value)


def test_another_encoding_is_refused_by_name(home):
    home.settings.write_text(QUIET, "utf-16")
    with pytest.raises(FileError, match="save it as UTF-8"):
        home.context().snapshot()


@pytest.mark.parametrize("is_linked", [False, pytest.param(True, marks=needs_symlinks)])
def test_an_edit_keeps_comments_order_line_endings_and_the_link(home, is_linked):
    target = home.root / "dotfiles.toml" if is_linked else home.settings
    text = '\ufeff# mine\r\nhidden_models = ["a:b"]  # old\r\n\r\n[providers.ollama]  # local\r\nenabled = true\r\n'
    target.write_bytes(text.encode())
    target.chmod(0o640)
    if is_linked:
        home.settings.unlink()
        home.settings.symlink_to(target)
    home.context().edit_settings(membership(("hidden_models",), "c:d", True))
    assert target.read_bytes() == text.replace('"a:b"', '"a:b", "c:d"').encode()
    assert home.settings.is_symlink() == is_linked and has_mode(target, 0o640)


def test_a_new_top_level_key_does_not_land_in_a_table(home):
    home.write("[providers.ollama]\nenabled = false\n")
    home.context().edit_settings(setting({("default_model",): "a:b", ("aliases", "fast"): "a:b"}))
    settings = home.context().snapshot().settings
    assert (settings.default_model, settings.aliases) == ("a:b", {"fast": "a:b"})


@pytest.mark.parametrize(("text", "value"), [("oops = [", "a:b"), ("", 3)])
def test_neither_a_broken_file_nor_a_breaking_edit_is_written(home, text, value):
    home.write(text)
    with pytest.raises(FileError):
        home.context().edit_settings(setting({("default_model",): value}))
    assert home.settings.read_text() == QUIET + text


def test_an_editors_save_in_mid_edit_is_kept(home):
    saved = threading.Event()

    def change(document):
        if not saved.is_set():
            saved.set()
            home.write('default_agent = "pi"\n')
        document["default_model"] = "a:b"

    home.context().edit_settings(change)
    settings = home.context().snapshot().settings
    assert (settings.default_model, settings.default_agent) == ("a:b", "pi")


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_text_survives_being_saved(home, text):
    preset = ("projects", "shop", "presets", "p", "system_prompt")
    home.write(f"[projects.shop]\npath = '{home.folder}'\n")
    home.context().edit_settings(setting({preset: text}))
    assert home.context().snapshot().settings.projects["shop"].presets["p"].system_prompt == text

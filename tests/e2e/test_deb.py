"""What the package puts on a system, beside the program."""

import re
import subprocess

from picker.system.desktop import APP_ID
from tests.e2e.desktop import DIST, tool


def output(program, *arguments):
    done = subprocess.run([tool(program), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_desktop_entry_and_appstream_data_are_valid(deb_root):
    share = deb_root / "usr/share"

    assert output("desktop-file-validate", share / f"applications/{APP_ID}.desktop") == ""
    output("appstreamcli", "validate", "--no-net", share / f"metainfo/{APP_ID}.metainfo.xml")
    assert (share / f"icons/hicolor/scalable/apps/{APP_ID}.svg").is_file()


def test_bash_completes_a_command(deb, deb_root, home):
    (home.bin / "picker").symlink_to(deb)
    script = (
        'source "$1"; COMP_WORDS=(picker mo); COMP_CWORD=1; _picker_completion picker; echo "${COMPREPLY[@]}"'
    )
    completion = deb_root / "usr/share/bash-completion/completions/picker"

    assert output("bash", "-c", script, "bash", completion) == "models\n"


def test_it_depends_on_the_systems_libraries_and_on_no_python(home):
    (home.bin / "tar").symlink_to(tool("tar"))
    depends = output("dpkg-deb", "--field", *DIST.glob("*.deb"), "Depends").strip().split(", ")

    assert {"libegl1", "libssl3", "libwayland-client0", "libxkbcommon-x11-0"} <= {*depends}
    assert re.fullmatch(r"libc6 \(>= 2\.\d+\)", depends[0])
    assert not any("python" in package for package in depends)


def test_it_carries_the_plugins_that_a_desktop_needs(deb_root):
    plugins = {path.name for path in deb_root.glob("usr/lib/picker/**/plugins/*/*")}

    assert {"libqsvg.so", "libqxdgdesktopportal.so", "libibusplatforminputcontextplugin.so"} <= plugins


def test_the_notices_name_what_is_bundled_and_nothing_else(deb_root):
    notices = (deb_root / "usr/lib/picker/THIRD-PARTY-NOTICES.txt").read_text()
    named = {name.lower() for name in re.findall(r"^={100}\n(\S+).*\n={100}$", notices, re.MULTILINE)}

    assert {"python", "qt", "icu", "pydantic", "uvicorn", "orjson", "libxcb-cursor.so.0"} <= named
    assert not named & {"pytest", "mypy", "ruff", "rich", "mcp", "openai", "anthropic"}
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices

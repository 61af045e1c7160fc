"""Proxies and certificates, as desktops, VPN tools and companies set them."""

import os
import shutil
import socketserver
import subprocess
import sys
import threading
import urllib.request

import pytest

from picker.agents.proxies import network_variables
from picker.errors import ProviderError
from picker.state.doctor import examine
from picker.system import certificates
from picker.system.proxies import proxy_for
from tests.support.home import lab_settings
from tests.support.network import HOST, Authority, FakeProxy
from tests.support.systems import linux_only, needs_own_authority, posix_only

PROXY = "http://proxy.test:8080"


@pytest.fixture
def authority(home):
    return Authority(home.root)


@pytest.fixture
def proxy_to_far(home, serve, authority):
    """Starts proxies that lead to `far`, a provider behind TLS that nothing else can reach."""
    far, started = serve(["m"], tls=authority.server), []
    home.env["NODE_EXTRA_CA_CERTS"] = str(authority.file)
    home.write(f'[providers.far]\nbase_url = "https://{HOST}/v1"\nwires = ["chat"]')

    def start(**options):
        started.append(FakeProxy(far.port, **options))
        return started[-1]

    yield start
    for proxy in started:
        proxy.stop()


def outcome(home, name="far"):
    listing = home.context().refresh(force=True).listings[name]
    return str(listing.failure) if listing.failure else list(listing.models)


@pytest.mark.parametrize(
    ("variable", "value", "protocol"),
    [
        ("HTTPS_PROXY", "http://127.0.0.1:PORT/", "http"),
        ("https_proxy", "127.0.0.1:PORT", "http"),
        ("HTTPS_PROXY", ' "HTTP://localhost:PORT" ', "http"),
        ("ALL_PROXY", "socks://127.0.0.1:PORT/", "socks"),
        ("all_proxy", "socks5://127.0.0.1:PORT", "socks"),
        ("HTTPS_PROXY", "socks5h://127.0.0.1:PORT", "socks"),
    ],
)
def test_a_list_is_read_through_the_proxy(home, proxy_to_far, variable, value, protocol):
    proxy = proxy_to_far()
    home.env[variable] = value.replace("PORT", str(proxy.port))
    home.env["NO_PROXY"] = "localhost,127.0.0.0/8,::1,[::1],fd00::/8,[fe80::]/10,<local>,*.local"

    assert outcome(home) == ["m"]
    assert set(proxy.asked) == {(protocol, HOST)}


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_may_be_at_an_ipv6_address(home, proxy_to_far, scheme):
    try:
        proxy = proxy_to_far(host="::1")
    except OSError:
        pytest.skip("this system has no IPv6 loopback")
    home.env["ALL_PROXY"] = f"{scheme}://[::1]:{proxy.port}"

    assert outcome(home) == ["m"]


@needs_own_authority
def test_a_proxy_may_itself_be_behind_the_companys_authority(home, proxy_to_far, authority):
    home.env["HTTPS_PROXY"] = f"https://127.0.0.1:{proxy_to_far(tls=authority.server).port}"

    assert outcome(home) == ["m"]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_password_counts_escaped_or_not_and_is_never_shown(home, proxy_to_far, scheme):
    proxy = proxy_to_far(account="CORP\\me:p@ss/#:1")

    def with_account(account):
        home.env["HTTPS_PROXY"] = f"{scheme}://{account}127.0.0.1:{proxy.port}"
        return outcome(home)

    assert with_account("CORP\\me:p@ss/#:1@") == with_account("CORP%5Cme:p%40ss%2F%23%3A1@") == ["m"]
    refused = "proxy failed: the proxy in HTTPS_PROXY wants another user or password"
    assert with_account("me:wrong@") == with_account("") == refused


def test_a_chat_goes_through_a_socks_proxy(home, proxy_to_far):
    home.env["ALL_PROXY"] = f"socks://127.0.0.1:{proxy_to_far().port}"

    said = home.run("session", "start", "--model", "far:m", "--headless", "--prompt", "hi")

    assert "Hello from m." in said.stdout


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("socks4://me:secret@127.0.0.1:1", "names a SOCKS 4 proxy"),
        ("ftp://127.0.0.1:1", "names an unknown kind of proxy"),
        ("http://me:secret@127.0.0.1:port", "is not an address"),
        ("http://127.0.0.1:99999", "is not an address"),
        ("http://:8080", "is not an address"),
        ("http://::1:8080", "is not an address"),
        ("http://[:::::]:8080", "is not an address"),
        ("http://300.0.0.1:8080", "is not an address"),
    ],
)
def test_a_bad_variable_is_named_and_breaks_only_what_needs_it(home, proxy_to_far, value, cause):
    home.env["ALL_PROXY"] = value
    assert outcome(home).startswith(f"proxy failed: ALL_PROXY {cause}") and "secret" not in outcome(home)

    home.env["HTTPS_PROXY"] = f"127.0.0.1:{proxy_to_far().port}"
    assert outcome(home) == ["m"]


@pytest.mark.parametrize(
    ("scheme", "cause"), [("socks5", "does not speak SOCKS 5"), ("https", "speaks no TLS; begin its")]
)
def test_a_proxy_of_another_kind_than_its_address_says_is_named(home, proxy_to_far, scheme, cause):
    def answer(connection, *_):
        connection.recv(65536)
        connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), answer) as plain:
        threading.Thread(target=plain.handle_request, daemon=True).start()
        home.env["HTTPS_PROXY"] = f"{scheme}://127.0.0.1:{plain.server_address[1]}"

        assert outcome(home).startswith(f"proxy failed: the proxy in HTTPS_PROXY {cause}")


def test_a_proxy_that_is_not_running_is_named(home, proxy_to_far):
    proxy = proxy_to_far()
    proxy.stop()
    home.env["ALL_PROXY"] = f"socks://127.0.0.1:{proxy.port}"

    assert outcome(home) == "proxy failed: the proxy in ALL_PROXY does not answer"


@pytest.mark.parametrize(
    ("entry", "exempt", "proxied"),
    [
        ("corp.test", "a.corp.test", "acorp.test"),
        (".corp.test", "corp.test.", "corp.test.org"),
        ("*.CORP.test", "a.b.corp.test", "test"),
        ("a.test; b.test c.test", "b.test", "d.test"),
        ("corp.test:8443", "corp.test:8443", "corp.test"),
        ("https://corp.test:443/", "corp.test", "corp.test:8443"),
        ("10.0.0.0/8", "10.2.3.4", "11.2.3.4"),
        ("192.168.*", "192.168.1.2", "192.169.1.2"),
        ("fd00::/8", "[fd12::1]", "[fe80::1]"),
        ("[fd00::1]:8443", "[fd00:0::1]:8443", "[fd00::1]"),
        ("fd00::1", "[fd00::1]", "10.0.0.1"),
        ("<local>", "gpu-box", "gpu-box.test"),
        ("", "[::1]:11434", "localhost.test"),
        ("", "127.0.0.2", "128.0.0.1"),
    ],
)
def test_no_proxy_takes_the_forms_that_people_write(entry, exempt, proxied):
    env = {"ALL_PROXY": PROXY, "no_proxy": entry}

    assert proxy_for(f"https://{exempt}/v1", env) is None
    assert proxy_for(f"https://{proxied}/v1", env).url == PROXY


def test_the_most_particular_variable_counts():
    env = {
        "ALL_PROXY": "all.test",
        "HTTPS_PROXY": "upper.test",
        "https_proxy": "lower.test",
        "http_proxy": "",
    }

    assert proxy_for("https://a.test", env).url == "http://lower.test:80"
    assert proxy_for("http://a.test", env).url == "http://all.test:80"
    assert proxy_for("http://a.test", env | {"NO_PROXY": "b.test,*"}) is None
    assert proxy_for("https://a.test", {"HTTP_PROXY": PROXY}) is None


@pytest.mark.parametrize(
    ("found", "url"),
    [
        ({"https": PROXY}, PROXY),
        ({"https": "socks4://proxy.test:1"}, "socks5h://proxy.test:1"),
        ({"socks": "http://proxy.test:1"}, "socks5h://proxy.test:1"),
    ],
)
def test_with_no_variable_the_systems_setting_counts(monkeypatch, found, url):
    monkeypatch.setattr(urllib.request, "getproxies_registry", lambda: found, raising=False)
    monkeypatch.setattr(urllib.request, "proxy_bypass_registry", lambda host: host == "b.test", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        proxy, bypassed = (
            proxy_for(f"https://{host}", {"NO_PROXY": "c.test"}) for host in ("a.test", "b.test")
        )

    assert (proxy.url, bypassed) == (url, None)


def test_a_bad_proxy_is_no_reason_to_connect_directly():
    with pytest.raises(ProviderError):
        proxy_for("https://a.test", {"HTTPS_PROXY": "http://", "ALL_PROXY": PROXY})


@pytest.mark.parametrize(
    "variable", ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"]
)
@needs_own_authority
def test_a_companys_authority_counts_from_each_variable(home, serve, authority, variable):
    home.write(lab_settings(serve(["m"], tls=authority.server)))
    assert outcome(home, "lab").startswith("TLS failed")

    home.env[variable] = str(authority.file)
    assert outcome(home, "lab") == ["m"]


@posix_only("it runs openssl")
def test_a_companys_authority_counts_from_openssls_folders(home, serve, authority):
    home.write(lab_settings(serve(["m"], tls=authority.server)))
    command = [shutil.which("openssl", path=os.defpath), "x509", "-noout", "-hash", "-in", authority.file]
    authority.file.rename(home.folder / f"{subprocess.check_output(command).decode().strip()}.0")
    home.env["SSL_CERT_DIR"] = f"{home.bin}:{home.folder}"

    assert outcome(home, "lab") == ["m"]


@linux_only("elsewhere the system's store is no file")
def test_a_variable_does_not_replace_the_systems_store(home, serve, authority, monkeypatch):
    monkeypatch.setattr(certificates, "_LINUX_BUNDLES", [home.root / "absent", authority.file])
    home.write(lab_settings(serve(["m"], tls=authority.server)))
    home.env["SSL_CERT_FILE"] = str(Authority(home.folder).file)

    assert outcome(home, "lab") == ["m"]


@needs_own_authority
def test_a_certificate_for_another_name_is_refused(home, proxy_to_far):
    home.write('[providers.far]\nbase_url = "https://other.test/v1"')
    home.env["HTTPS_PROXY"] = f"127.0.0.1:{proxy_to_far().port}"

    assert outcome(home).startswith("TLS failed: other.test: ")


@needs_own_authority
def test_a_variable_that_gives_no_certificate_is_named_and_spoils_no_other(home, serve, authority):
    home.write(lab_settings(serve(["m"], tls=authority.server)))
    home.env.update(NODE_EXTRA_CA_CERTS=str(home.root / "gone.pem"), CURL_CA_BUNDLE=str(home.settings))
    assert "NODE_EXTRA_CA_CERTS names" in outcome(home, "lab")

    home.env.update(REQUESTS_CA_BUNDLE=str(authority.file), ALL_PROXY="socks4://a.test")
    problems = [check.finding for check in examine(home.context()) if check.verdict == "problem"]

    named = {problem.split()[0].upper() for problem in problems}
    assert named == {"ALL_PROXY", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"}


def test_agents_get_the_proxy_as_a_url_and_the_authority_where_node_looks(home, authority):
    env = {
        "https_proxy": "me:p#ss@proxy.test:8080",
        "ALL_PROXY": "socks://a.test:1",
        "no_proxy": "a.test;b.test",
    }
    env |= {"SSL_CERT_DIR": str(home.root), "REQUESTS_CA_BUNDLE": str(authority.file)}

    assert network_variables(env) == {
        "https_proxy": "http://me:p%23ss@proxy.test:8080",
        "NODE_EXTRA_CA_CERTS": str(authority.file),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "a.test,b.test,127.0.0.1,localhost"),
    }


def test_socks5h_is_respelled_only_for_an_agent_that_would_not_start():
    env = dict.fromkeys(("HTTPS_PROXY", "ALL_PROXY"), "socks5h://a.test:1")

    assert (env | network_variables(env)).items() >= env.items()
    respelled = env | network_variables(env, knows_socks5h=False)
    assert (respelled["HTTPS_PROXY"], respelled["ALL_PROXY"]) == ("socks5://a.test:1", env["ALL_PROXY"])

"""pip's settings for TLS, against a loopback index with certificates that are made here."""

import shutil
import ssl
import subprocess

import pytest

from autofix.releases.releases import Releases
from autofix.releases.sources import Sources, Unavailable
from loopback_index import as_pips_index

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
HOSTS = {"server": "IP:127.0.0.1", "stranger": "DNS:gadgets.invalid"}


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """The path of a file with a key and its self-signed certificate, for each of the `HOSTS`."""
    folder, found = tmp_path_factory.mktemp("certificates"), {}
    for name, host in HOSTS.items():
        key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
        command = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        about = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={host}"]
        files = ["-keyout", key, "-out", certificate]
        subprocess.run([*command.split(), *about, *files], check=True, capture_output=True)
        (folder / f"{name}.pem").write_text(key.read_text() + certificate.read_text())
        found[name] = str(folder / f"{name}.pem")
    return found


@pytest.fixture
def read(pems, monkeypatch, tmp_path):
    def served(settings, shows="server", wants=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pems[shows])
        if wants:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(pems[wants])
        for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            monkeypatch.delenv(name, raising=False)
        with as_pips_index(monkeypatch, tmp_path, context) as index:
            index.add_wheel("gadgets", "1.0", {"gadgets/__init__.py": "x = 1\n"})
            for name, value in settings.items():
                monkeypatch.setenv(name, pems.get(value, value))
            return Releases("gadgets".__eq__, cache=False).sources("gadgets", "1.0")

    return served


@pytest.mark.parametrize(
    "settings",
    [
        {"PIP_CERT": "server"},
        {"REQUESTS_CA_BUNDLE": "server"},
        {"PIP_CERT": "server", "REQUESTS_CA_BUNDLE": "stranger"},
        {"PIP_TRUSTED_HOST": "127.0.0.1"},
    ],
)
def test_index_that_pip_trusts_is_read(read, settings):
    assert isinstance(read(settings), Sources)


@pytest.mark.parametrize(
    ("settings", "shows"),
    [
        ({}, "server"),
        ({"PIP_CERT": "stranger"}, "server"),
        ({"PIP_CERT": "stranger"}, "stranger"),
        ({"PIP_TRUSTED_HOST": "gadgets.invalid"}, "server"),
    ],
)
def test_other_certificates_are_refused(read, settings, shows):
    assert "has a certificate that is not trusted" in read(settings, shows).reason


@pytest.mark.parametrize("setting", ["PIP_CERT", "PIP_CLIENT_CERT"])
def test_missing_file_is_said(read, tmp_path, setting):
    found = read({setting: str(tmp_path / "missing.pem")})
    assert found == Unavailable("the certificates in pip's settings cannot be read")


@pytest.mark.parametrize("trust", [{"PIP_CERT": "server"}, {"PIP_TRUSTED_HOST": "127.0.0.1"}])
def test_client_certificate_is_shown(read, trust):
    assert isinstance(read(trust, wants="stranger"), Unavailable)
    assert isinstance(read(trust | {"PIP_CLIENT_CERT": "stranger"}, wants="stranger"), Sources)

"""A package index on the loopback interface, with the ways in which one fails."""

import base64
import hashlib
import io
import json
import os
import tarfile
import threading
import zipfile
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LICENCE = "Copyright 2019 The Inventors.\n\nUse this as you like, and keep this notice.\n"
_JSON = "application/vnd.pypi.simple.v1+json"


def metadata(name, version):
    return f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nLicense: MIT\n"


def zipped(files):
    """A key may be a `ZipInfo`."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return data.getvalue()


def tarred(files, links=None):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
        for path, target in (links or {}).items():
            member = tarfile.TarInfo(path)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return data.getvalue()


class LoopbackIndex(ThreadingHTTPServer):
    def __init__(self, tls=None):
        """With an `SSLContext` as `tls`, it speaks HTTPS."""
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/simple"
        self.archives, self.entries = {}, {}
        self.requests = []
        """The path and the `Authorization` header of each."""
        self.form = "json"
        self.login = None
        """As "user:password"."""
        self.slow = None
        """One of "silent", "headers" and "body": where its answers stall or drip."""
        self.stopped = threading.Event()

    def add_wheel(self, name, version, files, day=None, tag="py3-none-any", **entry):
        """`files` has the text of each file by its installed path."""
        stem = f"{name.replace('-', '_')}-{version}"
        about = {"METADATA": metadata(name, version), "LICENSE": LICENCE}
        about = {f"{stem}.dist-info/{path}": text for path, text in about.items()}
        return self.add(name, f"{stem}-{tag}.whl", zipped(files | about), day, **entry)

    def add_sdist(self, name, version, files, day=None, links=None, **entry):
        setup = "raise SystemExit('the sdist was built')\n"
        about = {"PKG-INFO": metadata(name, version), "LICENSE": LICENCE, "setup.py": setup}
        inside = {f"{name}-{version}/{path}": text for path, text in (files | about).items()}
        links = {f"{name}-{version}/{path}": target for path, target in (links or {}).items()}
        return self.add(name, f"{name}-{version}.tar.gz", tarred(inside, links), day, **entry)

    def add(self, name, filename, data, day=None, **entry):
        """`entry` overrules what the index says of the file, such as its `hashes`."""
        self.archives[filename] = data
        known = {"filename": filename, "url": f"../../files/{filename}", "size": len(data)}
        known["hashes"] = {"sha256": hashlib.sha256(data).hexdigest()}
        known |= {"upload-time": f"{day}T12:00:00Z"} if day else {}
        self.entries.setdefault(name, []).append(known | entry)
        return filename

    @property
    def downloads(self):
        return [path[7:] for path, _ in self.requests if path.startswith("/files/")]

    def page(self, name):
        if self.form == "json":
            return _JSON, json.dumps({"files": self.entries[name]})
        links = (
            f'<a href="{each["url"]}{"".join(f"#{k}={v}" for k, v in each["hashes"].items())}"'
            f"{' data-yanked' * bool(each.get('yanked'))}>{each['filename']}</a>"
            for each in self.entries[name]
        )
        return "text/html", f"<html><body>{'<br>'.join(links)}</body></html>"

    def stop(self):
        if not self.stopped.is_set():
            self.stopped.set()
            self.shutdown()
            self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, login = self.server, self.headers["Authorization"]
        index.requests.append((self.path, login))
        kind, _, name = self.path.strip("/").partition("/")
        with suppress(OSError):
            if index.slow:
                self._drip(index.slow)
            elif (
                index.login and login != f"Basic {base64.b64encode(index.login.encode()).decode()}"
            ):
                self._send(401)
            elif kind == "simple" and name in index.entries:
                content_type, page = index.page(name)
                self._send(200, page.encode(), content_type)
            elif kind == "files" and name in index.archives:
                self._send(200, index.archives[name])
            else:
                self._send(404)

    def _send(self, status, body=b"", content_type="application/octet-stream"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body)

    def _drip(self, where):
        starts = {"silent": b"", "headers": b"HTTP/1.0 200 OK\r\nX: "}
        self.wfile.write(starts.get(where, b"HTTP/1.0 200 OK\r\n\r\n"))
        while not self.server.stopped.wait(0.02):
            self.wfile.write(b"" if where == "silent" else b"x")

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    index = LoopbackIndex(tls)
    thread = threading.Thread(target=index.serve_forever, args=[0.01])
    thread.start()
    try:
        yield index
    finally:
        index.stop()
        thread.join()


@contextmanager
def as_pips_index(monkeypatch, folder, tls=None):
    """Serves an empty index, and leaves pip no other one. `folder` gets a cache of its own."""
    for name in [n for n in os.environ if n.startswith("PIP_") or n.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with serving(tls) as index:
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", index.url)
        monkeypatch.setenv("NETRC", os.devnull)
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        yield index

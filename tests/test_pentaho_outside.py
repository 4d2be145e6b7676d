"""HTTP, mail and programs, against servers that these tests start on loopback."""

import email
import os
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from harness import assert_clean
from kettle_jobs import Job, fields
from pentaho import Transformation, convert, rows


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        parts = [self.command, self.path, self.headers["Content-Type"], self.headers["Authorization"], body]
        self.send_response(int(self.path[1:4]))
        self.end_headers()
        self.wfile.write(" ".join(filter(None, parts)).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.message = email.message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n")))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@contextmanager
def serving(kind, handler):
    with kind(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    flow = Transformation("requests")
    grid = flow.grid("rows", "status, word", ("200", "a b"), ("401", "c"))
    flow.step("url", "GetVariable", grid, **fields({"name": "url", "variable": "${URL}/200"}))
    result = {"name": "body", "code": "code"}
    rest = {"urlInField": True, "urlField": "url", "method": "POST", "applicationType": "JSON", "bodyField": "word"}
    flow.step("rest", "Rest", "url", result=result, httpLogin="me", httpPassword="Encrypted 2be98afc86aa7f2e4", **rest)
    query = {"arg": [{"name": "word", "parameter": "q"}]}
    flow.step("get", "HTTP", grid, url="${URL}/404", lookup=query, result=result)
    flow.step("post", "HTTPPOST", grid, url="${URL}/401", requestEntity="word", result=result)
    flow.on_error("post", "refused", codes_valuename="why")
    commands = flow.grid("commands", "command", "echo 'a  b'", "false")
    flow.step(
        "run", "ExecProcess", commands, processfield="command", resultfieldname="out", exitvaluefieldname="status"
    )

    job = Job("notify", {"WHO": "world"})
    mail = {"server": "127.0.0.1", "port": "${PORT}", "replyto": "etl@example.invalid", "only_comment": True}
    job.chain(
        job.entry("fetch", "HTTP", url="${URL}/200", targetfilename="${OUT}/fetched"),
        job.entry(
            "script",
            "SHELL",
            insertScript=True,
            script='echo "$WHO $1" > said\nexit 3',
            work_directory="${OUT}",
            argument0="a b",
        ),
    )
    to = "a@example.invalid b@example.invalid"
    job.hop(
        "script",
        job.entry("mail", "MAIL", destination=to, subject="Hello ${WHO}", comment="It failed", **mail),
        when=False,
    )
    return convert(tmp_path_factory.mktemp("outside"), flow, job)


def test_requests_and_programs_for_each_row(project, monkeypatch):
    monkeypatch.setitem(os.environ, "DECANT_SECRET_REQUESTS_REST_PASSWORD", "pw")
    with serving(HTTPServer, Echo) as web:
        url = f"http://127.0.0.1:{web.server_port}"
        found = rows(project, "requests", ["rest", "get", "refused", "run"], "--live", "--param", f"URL={url}")
    assert found["rest"][1] == f"200,a b,{url}/200,POST /200 application/json Basic bWU6cHc= a b,200"
    assert found["get"] == ["status,word,body,code", "200,a b,GET /404?q=a+b,404", "401,c,GET /404?q=c,404"]
    assert found["refused"] == ["status,word,why", "200,a b,HTTPPOST001", "401,c,HTTPPOST001"]
    assert found["run"] == ["command,out,status", "echo 'a  b','a b',0", 'false,"",1']
    assert "2be98afc" not in project.source("requests")


def test_download_script_and_mail(project, tmp_path):
    with serving(HTTPServer, Echo) as web, serving(socketserver.TCPServer, Mailbox) as smtp:
        given = [f"URL=http://127.0.0.1:{web.server_port}", f"PORT={smtp.server_address[1]}", f"OUT={tmp_path}"]
        project.run("notify", "--live", *(part for one in given for part in ("--param", one)))
    assert (tmp_path / "fetched").read_text() == "GET /200"
    assert (tmp_path / "said").read_text() == "world a b\n"
    assert (smtp.message["To"], smtp.message["Subject"]) == ("a@example.invalid, b@example.invalid", "Hello world")
    assert smtp.message.get_payload().strip() == "It failed"
    assert [flag["code"] for flag in project.components("notify")["script"]["review"]] == ["shell"]


def test_nothing_leaves_the_machine_unless_live(project):
    assert "an HTTP request happens only with --live" in project.run("notify", succeeds=False).stderr
    assert [(job["error"], job["stubbed"]) for job in project.check("notify")] == [(None, 3)]
    assert_clean(project)

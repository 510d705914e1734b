"""A GitHub on loopback: the calls of its REST API that concern one pull request, over a bare repository."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.repositories import commit, git, start

BOT = "github-actions[bot]"
ACCOUNTS = {"dummy-user-token": "reviewer", "dummy-job-token": BOT, "dummy-app-token": "checker[bot]"}
REPOSITORY = "/repos/example/stats"
APP = "def mean(values):\n    return sum(values) / len(values)\n\n\ndef top(values):\n    return max(values)\n"
BROKEN = APP.replace("max(values)", "sorted(values)[0]")
_PAGE, _MOST_CHARS = 3, 65_536


class GitHub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.bare, self.author = folder / "stats.git", folder / "author"
        self.title, self.description = "Sort the values", "`top` still gives the largest value."
        self.comments = {"issues": [], "pulls": []}
        self.faults = {}  # "METHOD regex of the path" -> answers to give first, each as (status, body, headers)
        self.exchanges = []

    def push(self, files):
        """The author adds a commit to the pull request."""
        for name, text in files.items():
            (self.author / name).parent.mkdir(exist_ok=True)
            (self.author / name).write_text(text)
        git("add", "-A", cwd=self.author)
        git("commit", "-m", "Change", cwd=self.author)
        git("push", "-f", self.bare, "HEAD:refs/pull/7/head", cwd=self.author)

    def sha(self, ref="refs/pull/7/head"):
        return git("rev-parse", ref, cwd=self.bare)

    def add(self, kind, login, body, **more):
        id = 1 + sum(map(len, self.comments.values()))
        user = {"login": login} if login else None
        self.comments[kind].append({"id": id, "user": user, "body": body, "html_url": f"{self.url}/c/{id}", **more})
        return self.comments[kind][-1]

    def bodies(self, kind):
        return [comment["body"] for comment in self.comments[kind]]

    @property
    def writes(self):
        return [(e["method"], e["path"]) for e in self.exchanges if e["method"] != "GET"]

    def _is_on_the_diff(self, comment):
        diff = git("diff", "main...refs/pull/7/head", "--", comment["path"], cwd=self.bare)
        mark = r"\+" if comment["side"] == "RIGHT" else "-"
        hunks = [(int(at), int(size or 1)) for at, size in re.findall(rf"(?m)^@@.*? {mark}(\d+),?(\d*) ", diff)]
        return any(at <= comment.get("start_line", comment["line"]) <= comment["line"] < at + n for at, n in hunks)

    def answer(self, method, path, query, body, token):
        for pattern, answers in self.faults.items():
            if answers and re.fullmatch(pattern, f"{method} {path}"):
                return answers.pop(0)
        login = ACCOUNTS.get(token)
        if not login and (token or method != "GET" or path == "/user"):
            return 401, {"message": "Bad credentials"}
        if path == "/user":
            return (
                (403, {"message": "Resource not accessible by integration"})
                if "[" in login
                else (200, {"login": login})
            )
        if body and any(len(part["body"]) > _MOST_CHARS for part in (body, *body.get("comments", ()))):
            return 422, {"message": "Validation Failed"}
        match method, *path.removeprefix(f"{REPOSITORY}/").split("/"):
            case "GET", "pulls", "7":
                ends = {"head": {"sha": self.sha(), "ref": "topic"}, "base": {"sha": self.sha("main"), "ref": "main"}}
                return 200, {"number": 7, "title": self.title, "body": self.description, **ends}
            case "GET", kind, "7", "comments":
                page = int(query.get("page", ["1"])[0])
                link = {"Link": f'<{self.url}{path}?page={page + 1}>; rel="next"'}
                rest = self.comments[kind][(page - 1) * _PAGE :]
                return 200, rest[:_PAGE], link if rest[_PAGE:] else {}
            case "POST", "issues", "7", "comments":
                return 201, self.add("issues", login, body["body"])
            case "POST", "pulls", "7", "reviews":
                if not (
                    body["body"]
                    and body["commit_id"] == self.sha()
                    and all(map(self._is_on_the_diff, body["comments"]))
                ):
                    return 422, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}
                for comment in body["comments"]:
                    self.add("pulls", login, **comment)
                return 200, {"id": 900, "user": {"login": login}, "body": body["body"], "state": "COMMENTED"}
            case "PATCH", kind, "comments", id:
                comment = next(comment for comment in self.comments[kind] if comment["id"] == int(id))
                comment.update(body)  # as for a maintainer, who may edit anyone's
                return 200, comment
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        url, token = urlsplit(self.path), self.headers.get("Authorization", "").removeprefix("Bearer ")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        asked = {"method": self.command, "path": url.path, "query": parse_qs(url.query), "body": body, "token": token}
        status, answer, headers = (*self.server.answer(**asked), {})[:3]
        self.server.exchanges.append(asked | {"status": status, "answer": answer})
        data = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = serve

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with GitHub(folder) as github:
        threading.Thread(target=github.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield github
        finally:
            github.shutdown()


@contextmanager
def pull_request(project, monkeypatch, files=None):
    """The project is a clone on `main`, and lacks the commit of pull request 7, which breaks `top`."""
    with serving(project.parent) as github:
        start()
        (project / "app.py").write_text(APP)
        (project / "notes.md").write_text("Lists may be empty.\n")
        commit("Start")
        git("clone", "--bare", "--template=", project, github.bare)
        git("clone", "--template=", github.bare, github.author)
        git("remote", "add", "origin", "git@github.com:Example/stats.git")
        git("config", f"url.{github.bare}.insteadOf", "git@github.com:Example/stats.git")
        git("fetch", "origin")
        github.push(files or {"app.py": BROKEN})
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        monkeypatch.setenv("GH_TOKEN", "dummy-user-token")
        monkeypatch.setattr("disputatio.core.hosting.client.BACKOFF", 0)
        yield github

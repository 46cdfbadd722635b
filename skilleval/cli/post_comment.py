"""Post a gate's comment on its pull request, or update the one that an earlier run posted.

The GitHub Action runs this file as a script, in a step of its own, so that the gate never has the
token. It needs only the standard library, and so works even if skilleval could not be installed.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from msgspec import Struct

# This opens each comment. It says which use of the Action posted it, and in which run.
_MARKER = "<!-- skilleval comment={key} run={run} -->"
_MARKER_PATTERN = re.compile(r"<!-- skilleval comment=(?P<key>\w+) run=(?P<run>\d+) -->")
_DEFAULT_AUTHOR = "github-actions[bot]"
_COMMENTS_A_PAGE = 100
_TIMEOUT = 30
_NO_RESULT = (
    "<!-- skilleval -->\n### NO RESULT: the gate ended with an error\n\n"
    "Nothing is known about this change. The job's log says what went wrong.\n"
)


class GitHub(Struct, frozen=True):
    api: str
    graphql: str
    token: str

    def call(self, method: str, url: str, body: dict[str, str] | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "skilleval",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        request = Request(url, data, headers, method=method)
        # A redirect must not carry the token to another host.
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urlopen(request, timeout=_TIMEOUT) as response:
            return json.load(response)

    def author(self) -> str:
        """Return the login under which this token's comments appear."""
        try:
            return str(self.call("GET", f"{self.api}/user")["login"])
        except HTTPError as error:
            if error.code != HTTPStatus.FORBIDDEN:
                raise
        # A workflow's or an app's token is no user. Only GraphQL tells whose it is.
        try:
            reply = self.call("POST", self.graphql, {"query": "{ viewer { login } }"})
            login = reply["data"]["viewer"]["login"]
        except (HTTPError, KeyError, TypeError):
            return _DEFAULT_AUTHOR
        return f"{login.removesuffix('[bot]')}[bot]"

    def pages_of(self, url: str) -> Iterator[Any]:
        """Yield every item of a list, page by page."""
        for page in count(1):
            items = self.call("GET", f"{url}?per_page={_COMMENTS_A_PAGE}&page={page}")
            yield from items
            if len(items) < _COMMENTS_A_PAGE:
                return


def main() -> None:
    """Post the comment. A failure is only a message, since it must not change the gate's result."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    pull_request = event.get("pull_request")
    if not pull_request:
        _not_posted("notice", "this run is not for a pull request.")
        return
    token = os.environ["COMMENT_TOKEN"].strip()
    # An error about a malformed header would quote the token.
    if not re.fullmatch(r"[!-~]+", token):
        _not_posted("warning", "`github-token` is empty, or is not a token.")
        return
    github = GitHub(os.environ["GITHUB_API_URL"], os.environ["GITHUB_GRAPHQL_URL"], token)
    try:
        print(_post(github, pull_request))
    except HTTPError as error:
        _explain_refusal(error.code, pull_request)
    except (OSError, HTTPException, ValueError) as error:
        _not_posted("warning", f"GitHub gave no usable answer ({type(error).__name__}).")


def _post(github: GitHub, pull_request: dict[str, Any]) -> str:
    """Post or update the comment, and say which it was."""
    issues = f"{github.api}/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{pull_request['number']}/comments"
    key = _key()
    run = int(os.environ["GITHUB_RUN_ID"])
    body = {"body": _MARKER.format(key=key, run=run) + _text(pull_request)}
    author = github.author()
    for comment in github.pages_of(comments):
        marker = _MARKER_PATTERN.match(comment.get("body") or "")
        # Anyone can write the marker, and the user of a deleted account is null.
        is_ours = (comment["user"] or {}).get("login") == author
        if not (is_ours and marker and marker["key"] == key):
            continue
        if int(marker["run"]) > run:
            return "A later run has already written the comment, so this one leaves it alone."
        github.call("PATCH", f"{issues}/comments/{comment['id']}", body)
        return "Updated the gate's comment on the pull request."
    github.call("POST", comments, body)
    return "Posted the gate's comment on the pull request."


def _key() -> str:
    """Return a name for this use of the Action that stays the same from one push to the next."""
    workflow, _, _ = os.environ["GITHUB_WORKFLOW_REF"].partition("@")
    inputs = [os.environ["COMMENT_PATHS"], os.environ["COMMENT_MODEL"]]
    if chosen := os.environ["COMMENT_KEY"]:
        inputs = [chosen]
    identity = [workflow, os.environ["GITHUB_JOB"], os.environ["COMMENT_MATRIX"], *inputs]
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
    # Steps of one job that are alike in all this are numbered. Each job starts with no such files.
    folder = Path(os.environ["RUNNER_TEMP"])
    earlier_steps = len(list(folder.glob(f"skilleval-comment-{digest}_*")))
    key = f"{digest}_{earlier_steps}"
    (folder / f"skilleval-comment-{key}").touch()
    return key


def _text(pull_request: dict[str, Any]) -> str:
    """Return the gate's comment. If it wrote none, an earlier pass must still be taken down."""
    folder = os.environ["COMMENT_FOLDER"]
    file = Path(folder, "gate.md")
    text = file.read_text("utf-8") if folder and file.is_file() else _NO_RESULT
    repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
    log = f"{repository}/actions/runs/{os.environ['GITHUB_RUN_ID']}"
    return f"{text}\nThis is the result for commit {pull_request['head']['sha']} ([log]({log})).\n"


def _explain_refusal(status: int, pull_request: dict[str, Any]) -> None:
    # The head's repository is null once a fork has been deleted.
    source = (pull_request["head"]["repo"] or {}).get("full_name")
    if status not in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        _not_posted("warning", f"GitHub answered with the status {status}.")
    elif source != os.environ["GITHUB_REPOSITORY"]:
        _not_posted("notice", "a pull request from a fork gets a read-only token.")
    else:
        _not_posted(
            "warning",
            f"GitHub refused it with the status {status}. Check that the job has the permission "
            "`pull-requests: write`.",
        )


def _not_posted(level: str, why: str) -> None:
    text = f"The gate's comment was not posted: {why} The result is in the job's summary."
    if level == "warning":
        text += " An earlier comment may be out of date."
    print(f"::{level} title=skilleval::{text}")


if __name__ == "__main__":
    main()

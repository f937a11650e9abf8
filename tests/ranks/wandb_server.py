"""As much of a Weights & Biases server as the official client needs, on loopback.

It keeps its files in the folder that it is given: `port` once it listens, `requests` with all that it was sent, and
`run.json` with the one run that it knows. While a file `down` is there it drops every connection, and while a file
`refusing` is there it refuses rows.
"""

import gzip
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

folder = Path(sys.argv[1])
lock = threading.Lock()
run = {"ids": [], "config": {}, "rows": [], "summary": {}, "exits": [], "preempted": False, "files": []}


def publish(name, text):
    (folder / "draft").write_text(text)
    (folder / "draft").replace(folder / name)


def project(name):
    return {"id": "1", "name": name, "entity": {"id": "1", "name": "me"}}


def bucket():
    return {"id": "1", "name": run["ids"][-1], "displayName": run["name"], "historyLineCount": len(run["rows"])}


def graphql(query, variables):
    if "upsertBucket" in query:
        if variables.get("name") and variables["name"] not in run["ids"]:
            run["ids"].append(variables["name"])
        for ours, theirs in {"name": "displayName", "project": "project", "group": "groupName", "tags": "tags"}.items():
            run[ours] = variables.get(theirs) or run.get(ours)
        run["config"] |= {key: item["value"] for key, item in json.loads(variables.get("config") or "{}").items()}
        return {"upsertBucket": {"bucket": bucket() | {"project": project(run["project"])}, "inserted": True}}
    if "RunResumeStatus" in query:
        if variables["name"] not in run["ids"]:
            return {"model": project(variables["project"]) | {"bucket": None}}
        state = {
            "config": json.dumps({key: {"value": value} for key, value in run["config"].items()}),
            "summaryMetrics": json.dumps(run["summary"]),
            "historyTail": json.dumps([json.dumps(row) for row in run["rows"][-1:]]),
            "eventsTail": "[]",
            "eventsLineCount": 0,
            "logLineCount": 0,
            "tags": run["tags"] or [],
            "wandbConfig": '{"t": 1}',
        }
        return {"model": project(variables["project"]) | {"bucket": bucket() | state}}
    if "createRunFiles" in query:
        run["files"] = sorted({*run["files"], *variables["files"]})
        return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []}}
    viewer = {"id": "1", "entity": "me", "username": "me", "flags": "{}", "teams": {"edges": []}}
    return {"viewer": viewer, "serverInfo": {"features": []}}


def file_stream(body):
    files = body.get("files") or {}
    if history := files.get("wandb-history.jsonl"):
        # A line at an offset that is taken is not stored again.
        known = max(len(run["rows"]) - history["offset"], 0)
        run["rows"] += [json.loads(line) for line in history["content"][known:]]
    if summary := files.get("wandb-summary.json"):
        run["summary"] = json.loads(summary["content"][-1])
    run["preempted"] |= bool(body.get("preempting"))
    if body.get("complete"):
        run["exits"].append(body.get("exitcode", 0))
    return {"exitcode": None, "limits": {}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if (folder / "down").exists():
            return
        if self.headers.get("Content-Encoding") == "gzip":
            data = gzip.decompress(data)
        status, answer = 404, {}
        with lock:
            with (folder / "requests").open("ab") as requests:
                requests.write(self.path.encode() + b" " + data + b"\n")
            if self.path == "/graphql":
                body = json.loads(data)
                status, answer = 200, {"data": graphql(body["query"], body.get("variables") or {})}
            elif self.path.endswith("/file_stream"):
                status, answer = (403, {}) if (folder / "refusing").exists() else (200, file_stream(json.loads(data)))
            publish("run.json", json.dumps(run))
        text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
publish("run.json", json.dumps(run))
publish("port", str(server.server_port))
server.serve_forever()

"""The loopback service, with OpenAI's and Anthropic's batch APIs.

    with BatchService(script) as service:
        service.ends = lambda batch: ("expired", 3)  # how a batch ends, and after how many of its requests

The script answers a batch's requests as it does calls. `service.meddle(verb)` may return a `Play` to send in
place of an upload, create, list, retrieve or results, and `service.after(verb)` one to send once it is done.
"""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from support.service import Play, Service, error


@dataclass
class Batch:
    id: str
    requests: list
    file_id: str | None = None
    created: float = field(default_factory=time.time)
    status: str = "running"
    plays: dict = field(default_factory=dict)  # by custom_id
    error: str = ""


class BatchService(Service):
    def __init__(self, *args, **keys):
        super().__init__(*args, **keys)
        self.batches, self.files, self.verbs = [], {}, []
        self.ends = lambda batch: ("completed", None)
        self.meddle = self.after = lambda verb: None
        self.results_origin = self.url.removesuffix("/v1")

    @property
    def calls(self):
        return [request for request in self.requests if not request.headers.get("batched")]

    def other(self, method, path, raw):
        address = urlsplit(path)
        if address.path.endswith(("/content", "/results")):
            verb = "results"
        elif address.path.endswith("/batches"):
            verb = "create" if method == "POST" else "list"
        elif "/batches/" in path or address.path.endswith("/files"):
            verb = "retrieve" if method == "GET" else "upload"
        else:
            return None
        self.verbs.append(verb)
        if play := self.meddle(verb):
            return play
        play = getattr(self, f"_{verb}")(address, raw)
        return self.after(verb) or play

    def _upload(self, _, raw):
        assert b'name="purpose"\r\n\r\nbatch' in raw
        name = f"file-{len(self.files)}"
        self.files[name] = [json.loads(line) for line in re.findall(rb'^\{"custom_id.*', raw, re.M)]
        return Play({"id": name, "object": "file"})

    def _create(self, _, raw):
        body = json.loads(raw)
        file_id = body.get("input_file_id")
        requests = self.files[file_id] if file_id else body["requests"]
        names = {each["custom_id"] for each in requests if re.fullmatch(r"[\w-]{1,64}", each["custom_id"])}
        assert len(names) == len(requests)
        self.batches.append(batch := Batch(f"batch_{len(self.batches)}", requests, file_id))
        return Play(self._shown(batch))

    def _advance(self, batch):
        if batch.status == "running":
            batch.status, run = self.ends(batch)
            for each in batch.requests[:run] if batch.status != "running" else ():
                path, body = each.get("url", "/v1/messages"), each.get("body") or each["params"]
                batch.plays[each["custom_id"]] = self.play(path, {"batched": True}, json.dumps(body))
        return batch

    def _named(self, address):
        return next((b for b in self.batches if b.id in re.split("[/.]", address.path)), None)

    def _retrieve(self, address, _):
        batch = self._named(address)
        return Play(self._shown(self._advance(batch))) if batch else error(404, "No such batch")

    def _list(self, address, _):
        """Two to a page."""
        query, newest = parse_qs(address.query), self.batches[::-1]
        after = query.get("after") or query.get("after_id")
        rest = newest[[batch.id for batch in newest].index(after[0]) + 1 :] if after else newest
        return Play({"data": [self._shown(self._advance(b)) for b in rest[:2]], "has_more": len(rest) > 2})

    def _shown(self, batch):
        running, size = batch.status == "running", len(batch.requests)
        good = sum(play.status == 200 for play in batch.plays.values())
        if batch.file_id:
            has_files = batch.status not in ("running", "failed")
            return {
                "id": batch.id,
                "created_at": int(batch.created),
                "input_file_id": batch.file_id,
                "status": "in_progress" if running else batch.status,
                "request_counts": {"total": size, "completed": good, "failed": len(batch.plays) - good},
                "output_file_id": f"{batch.id}.out" if good else None,
                "error_file_id": f"{batch.id}.err" if has_files and good < size else None,
                "errors": {"data": [{"code": batch.error, "message": "See the code."}]}
                if batch.error
                else None,
            }
        created = datetime.fromtimestamp(batch.created, UTC).isoformat().replace("+00:00", "Z")
        return {
            "id": batch.id,
            "created_at": created,
            "processing_status": "in_progress" if running else "ended",
            "cancel_initiated_at": created if batch.status == "cancelled" else None,
            "request_counts": {"processing": size}
            if running
            else {"succeeded": good, "errored": size - good},
            "results_url": None
            if running
            else f"{self.results_origin}/v1/messages/batches/{batch.id}/results",
        }

    def _results(self, address, _):
        batch, lines = self._named(address), []
        for name in (each["custom_id"] for each in reversed(batch.requests)):
            play = batch.plays.get(name)
            good = bool(play) and play.status == 200
            if not batch.file_id:
                result = {"type": batch.status.replace("cancelled", "canceled")}
                if play:
                    kind, key = ("succeeded", "message") if good else ("errored", "error")
                    result = {"type": kind, key: play.body}
                lines.append({"custom_id": name, "result": result})
            elif good == (".out" in address.path):
                response = play and {"status_code": play.status, "body": play.body}
                unrun = None if play else {"code": f"batch_{batch.status}", "message": "Not run."}
                lines.append({"custom_id": name, "response": response, "error": unrun})
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        return Play(text, headers={"content-type": "application/binary"})

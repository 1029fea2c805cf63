"""A stand-in for OpenReview on loopback, with its paging, readers, edits, tokens and rate limits.

It is written from OpenReview's documentation and client. The real server's source is not public.
"""

import copy
import itertools
import logging
import math
import re
import threading
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import jwt
import pyotp
from flask import Flask, abort, g, jsonify, make_response, request
from openreview.api import OpenReviewClient
from werkzeug.serving import make_server

from .stages import rebuild

VENUE = "Conf.example/2030/Conference"
CHAIRS = f"{VENUE}/Program_Chairs"
ACCOUNT, PASSWORD = "~Service_Account1", "open sesame"
_KEY = "a key that only this stand-in ever uses"
_PAGE = 1000
_HOUR = 3600


def merged(base, change):
    result = dict(base)
    for key, value in change.items():
        if value == {"delete": True}:
            result.pop(key, None)
        elif key in ("readers", "nonreaders") and _is_list_change(value):
            groups = dict.fromkeys([*result.get(key, ()), *value.get("add", ())])
            result[key] = [group for group in groups if group not in value.get("remove", ())]
        elif isinstance(value, dict):
            result[key] = merged(result.get(key) or {}, value)
        else:
            result[key] = copy.deepcopy(value)
    return result


def _is_list_change(value):
    return isinstance(value, dict) and not value.keys().isdisjoint({"add", "remove"})


def refuse(status, name, message="", headers=(), **details):
    body = {"name": name, "message": message or name, "status": status, "details": details}
    abort(make_response(jsonify(body), status, list(headers)))


def _allows(rule, groups):
    """A constant may be left out. A parameter is required, and each group must match it."""
    if isinstance(rule, list):
        return groups in (None, rule)
    pattern = rule["param"]["regex"]
    # The server's patterns are JavaScript's, whose Unicode mode allows no needless escapes.
    if any(not re.match(r"[\w^$\\.*+?()[\]{}|/]", one) for one in re.findall(r"\\(.)", pattern)):
        refuse(400, "ValidationError", "Invalid regular expression: Invalid escape")
    return bool(groups) and all(re.search(pattern, group) for group in groups)


def address_of(profile_id):
    return f"{profile_id.strip('~').lower()}@example.org"


def lockout(seconds):
    """A fault that refuses a request as over the rate limit."""
    return timedelta(seconds=seconds)


class StandIn:
    def __init__(self):
        self.groups, self.invitations, self.notes = {}, {}, {}
        self.edits, self.edges, self.messages = [], [], []
        self.calls = Counter()
        self.faults = defaultdict(list)
        """What happens to the next requests on a route, such as "GET /notes": None, "limit", a
        `lockout`, "hang", or a function to call after the work is done, in place of an answer."""
        self.limits = {}
        """The requests that a route allows in an hour, counted by `calls`."""
        self.late_edits = set()
        """Ids that a cache keeps out of the feed."""
        self.totp_secret = None
        self.second_factors = []
        """Those besides an authenticator app: "emailOtp" and "passkey"."""
        self.passwords = {ACCOUNT: PASSWORD}
        """By profile id. Its owner can also log in as `address_of` it."""
        self.mailed_code = None
        self._tokens, self._ids = set(), itertools.count(1)
        self._lock = threading.RLock()
        self._clock = 1_700_000_000_000

    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, self._app(), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    @property
    def variables(self):
        return {
            "CHAIRSIDE_OPENREVIEW_URL": self.url,
            "CHAIRSIDE_OPENREVIEW_V1_URL": self.url,
            "CHAIRSIDE_OPENREVIEW_USERNAME": ACCOUNT,
            "CHAIRSIDE_OPENREVIEW_PASSWORD": PASSWORD,
        }

    def expire_tokens(self):
        self._tokens.clear()

    def add_group(self, id, *members, **fields):
        self.groups[id] = {"id": id, "members": list(members), "domain": VENUE} | fields

    def tick(self, minutes=1):
        self._clock += minutes * 60_000
        return self._clock

    def edit(self, invitation, note, minutes=1, **fields):
        """Stores an edit, `minutes` after the last, and applies it to its note."""
        with self._lock:
            self.tick(minutes)
            note = {"id": f"n{next(self._ids):09}"} | note
            times = {"tcdate": self._clock, "tmdate": self._clock}
            new = {"forum": note["id"], "domain": VENUE, "invitations": [], "content": {}} | times
            state = merged(self.notes.get(note["id"], new), note) | {"tmdate": self._clock}
            state["invitations"] = list(dict.fromkeys([*state["invitations"], invitation]))
            self.notes[note["id"]] = state
            edit = {"id": f"e{next(self._ids):09}", "invitation": invitation, "note": note}
            edit |= {"domain": VENUE, "readers": state["readers"]} | times | fields
            self.edits.append(edit)
            return edit

    def run_postprocesses(self, edit):
        """What OpenReview does after an edit: runs the scripts of its invitation's parent."""
        parent = self.invitations[f"{VENUE}/-/{edit['invitation'].rpartition('/-/')[2]}"]
        client = OpenReviewClient(baseurl=self.url, username=ACCOUNT, password=PASSWORD)
        saved = SimpleNamespace(id=edit["id"], note=SimpleNamespace(id=edit["note"]["id"]))
        for entry in parent["edit"]["invitation"].get("postprocesses", []):
            exec(entry["script"], namespace := {})
            namespace["process"](client, saved, None)

    def children(self, parent, expired=False, trash=False):
        """The invitations that a stage has made for single papers."""
        now = time.time() * 1000
        return [
            child
            for _, child in sorted(self.invitations.items())
            if parent in child.get("invitations", ())
            and (expired or child.get("expdate", now) >= now)
            and (trash or "ddate" not in child)
        ]

    def reports(self):
        """Chairside's standing notes, by forum."""
        found = defaultdict(list)
        with self._lock:
            for note in self.notes.values():
                if f"{VENUE}/-/Chair_Report" in note.get("invitations", ()) and "ddate" not in note:
                    found[note["forum"]].append(note)
        return dict(found)

    def may_read(self, person, item):
        if "readers" not in item and "nonreaders" not in item:
            return True
        roles = self._groups_of(person) | {"everyone"}
        readers, nonreaders = item.get("readers", ["everyone"]), item.get("nonreaders", [])
        return not roles.isdisjoint(readers) and roles.isdisjoint(nonreaders)

    def _groups_of(self, member):
        found = {member}
        while (
            more := {i for i, group in self.groups.items() if found & set(group["members"])} - found
        ):
            found |= more
        return found

    def _app(self):
        app = Flask(__name__)
        app.json.sort_keys = False
        routes = {
            "POST /login": self._login,
            "POST /mfa/verify": self._verify_code,
            "POST /mfa/challenge": self._mail_code,
            "GET /profiles": self._get_profile,
            "GET /groups": self._get_groups,
            "GET /invitations": self._get_invitations,
            "GET /notes": self._get_notes,
            "GET /notes/edits": self._get_edits,
            "GET /edges": self._get_edges,
            "POST /notes/edits": self._post_note,
            "POST /invitations/edits": self._post_invitation,
            "POST /messages/requests": self._post_message,
        }

        @app.route("/<path:path>", methods=["GET", "POST"])
        def answer(path):
            route = f"{request.method} /{path}"
            self.calls[route] += 1
            fault = self.faults[route].pop(0) if self.faults[route] else None
            if fault == "hang":
                time.sleep(4)
            self._apply_rate_limit(route, lockout(1) if fault == "limit" else fault)
            if path not in ("login", "mfa/challenge", "mfa/verify"):
                self._authenticate()
            with self._lock:
                response = jsonify(routes[route]())
            if route == "POST /invitations/edits":
                self._run_date_process(request.json["invitation"]["id"])
            if callable(fault):
                fault()
                return "Bad Gateway", 502
            return response

        @app.after_request
        def tell_what_is_left(response):
            route = f"{request.method} {request.path}"
            if limit := self.limits.get(route):
                response.headers["X-RateLimit-Limit"] = limit
                response.headers["X-RateLimit-Remaining"] = max(limit - self.calls[route], 0)
                response.headers["X-RateLimit-Reset"] = int(time.time()) + _HOUR
            return response

        return app

    def _apply_rate_limit(self, route, fault):
        if route in self.limits and self.calls[route] > self.limits[route]:
            fault = lockout(_HOUR)
        if isinstance(fault, timedelta):
            headers = [("Retry-After", str(fault.seconds))]
            reset = (datetime.now(UTC) + fault).isoformat()
            refuse(429, "RateLimitError", headers=headers, resetTime=reset)

    def _run_date_process(self, id):
        if "dateprocesses" in self.invitations[id]:
            rebuild(self, id)

    def _login(self):
        name = request.json["id"]
        person = next((id for id in self.passwords if name in (id, address_of(id))), ACCOUNT)
        if request.json["password"] != self.passwords[person]:
            refuse(400, "Error", "Invalid username or password")
        if methods := self.second_factors + (["totp"] if self.totp_secret else []):
            return {"mfaPending": True, "mfaPendingToken": person, "mfaMethods": methods}
        return self._issue_token(person)

    def _mail_code(self):
        self.mailed_code = "246810"
        return {}

    def _verify_code(self):
        code = request.json["code"]
        if request.json["method"] == "emailOtp":
            is_right = code == self.mailed_code
        else:
            is_right = pyotp.TOTP(self.totp_secret).verify(code, valid_window=2)
        if not is_right:
            refuse(400, "Error", "Invalid code")
        return self._issue_token(request.json["mfaPendingToken"])

    def _issue_token(self, person):
        user = {"id": person, "profile": {"id": person}}
        self._tokens.add(token := jwt.encode({"user": user, "n": next(self._ids)}, _KEY))
        return {"token": token, "user": user}

    def _get_profile(self):
        address = address_of(g.person)
        content = {"names": [{"username": g.person}], "preferredEmail": address}
        return {"profiles": [{"id": g.person, "content": content | {"emailsConfirmed": [address]}}]}

    def _authenticate(self):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self._tokens:
            refuse(*((401, "TokenExpiredError") if token else (403, "ChallengeRequiredError")))
        g.person = jwt.decode(token, _KEY, ["HS256"])["user"]["id"]

    def _one(self, items):
        return self._unless_hidden(items.get(request.args["id"]) or refuse(404, "NotFoundError"))

    def _unless_hidden(self, item):
        if not self.may_read(g.person, item):
            refuse(403, "ForbiddenError", f"{g.person} is not reader of {item['id']}")
        return item

    def _get_groups(self):
        if "id" in request.args:
            return {"groups": [self._one(self.groups)]}
        matching = [v for k, v in self.groups.items() if re.match(request.args["prefix"], k)]
        if member := request.args.get("member"):
            own = self._groups_of(member)
            matching = [group for group in matching if group["id"] in own]
        return {"groups": self._selected(self._readable(matching))}

    def _get_invitations(self):
        wanted = {name: request.args.get(name) == "true" for name in ("expired", "trash")}
        if "id" in request.args:
            found = self._one(self.invitations)
            if found.get("expdate", math.inf) < time.time() * 1000 and not wanted["expired"]:
                refuse(400, "InvitationExpiredError")
            return {"invitations": [found]}
        children = self.children(request.args["invitation"], **wanted)
        children = [child for child in children if self.may_read(g.person, child)]
        if request.args.get("sort") == "tmdate:desc":
            children.sort(key=lambda child: -child["tmdate"])
        return {"invitations": self._selected(self._page(children))}

    def _selected(self, items):
        if "select" not in request.args:
            return items
        keys = request.args["select"].split(",")
        return [{key: item[key] for key in keys if key in item} for item in items]

    def _readable(self, items):
        keeps_trash = request.args.get("trash") == "true"
        return [
            i for i in items if self.may_read(g.person, i) and (keeps_trash or "ddate" not in i)
        ]

    def _page(self, items):
        ids = [item["id"] for item in items]
        start = ids.index(request.args["after"]) + 1 if "after" in request.args else 0
        return items[start : start + min(int(request.args.get("limit", _PAGE)), _PAGE)]

    def _get_notes(self):
        notes = self._readable(sorted(self.notes.values(), key=lambda note: note["id"]))
        notes = list(map(self._without_hidden_fields, notes))
        wanted, numbers = request.args.get("invitation"), request.args.get("number")
        page = self._page(
            [
                note
                for note in notes
                if (not wanted or wanted in note.get("invitations", [note.get("invitation")]))
                and request.args.get("forum", note["forum"]) == note["forum"]
                and (not numbers or str(note.get("number")) in numbers.split(","))
            ]
        )
        if "replies" not in request.args.get("details", ""):
            return {"notes": page}
        replies = {n["id"]: [r for r in notes if r["forum"] == n["id"] != r["id"]] for n in page}
        return {"notes": [note | {"details": {"replies": replies[note["id"]]}} for note in page]}

    def _without_hidden_fields(self, note):
        content = {
            key: field
            for key, field in note["content"].items()
            if not isinstance(field, dict) or self.may_read(g.person, field)
        }
        return note | {"content": content}

    def _get_edits(self):
        if note_id := request.args.get("note.id"):
            self._unless_hidden(self.notes[note_id])
            return {"edits": self._readable(e for e in self.edits if e["note"]["id"] == note_id)}
        assert request.args["sort"] == "tmdate:desc"
        edits = [edit for edit in reversed(self.edits) if edit["id"] not in self.late_edits]
        return {"edits": self._page(self._readable(edits))}

    def _get_edges(self):
        self._unless_hidden(self.invitations.get(request.args["invitation"], {}))
        if not (edges := [e for e in self.edges if e["invitation"] == request.args["invitation"]]):
            refuse(404, "NotFoundError")
        edges = self._readable(edges)
        rows = [
            {
                "id": {"head": head},
                "values": self._selected([edge for edge in edges if edge["head"] == head]),
            }
            for head in sorted({edge["head"] for edge in edges})
        ]
        return {"groupedEdges": rows[int(request.args["offset"]) :][: int(request.args["limit"])]}

    def _post_note(self):
        """The invitation's constants are filled in, as the real server does."""
        invitation, note = request.json["invitation"], request.json["note"]
        template = self.invitations.get(invitation) or refuse(404, "NotFoundError")
        self._unless_hidden(template)
        if "id" in note and note["id"] not in self.notes:
            refuse(404, "NotFoundError")
        rules = template["edit"]
        if request.json["signatures"] != rules["signatures"] or note.keys() - rules["note"].keys():
            refuse(400, "ValidationError")
        assert rules["nonreaders"] == ["${2/note/nonreaders}"]
        if not _allows(rules["note"]["readers"], note.get("readers")):
            refuse(400, "ValidationError", "readers")
        if note["content"].keys() - rules["note"]["content"].keys():
            refuse(400, "ValidationError", "content must NOT have additional properties")
        if any(reader not in self.groups for reader in note.get("readers", ())):
            refuse(404, "NotFoundError", "Group Not Found")
        note = {"readers": rules["note"]["readers"]} | note | {"signatures": rules["signatures"]}
        return self.edit(invitation, note, readers=rules["readers"], nonreaders=note["nonreaders"])

    def _post_message(self):
        """A paper's message invitation has rules. The venue's meta invitation has none."""
        message = request.json
        invitation = self.invitations.get(message["invitation"]) or refuse(404, "NotFoundError")
        if message["signature"] not in self._groups_of(g.person):
            refuse(403, "ForbiddenError", f"{g.person} is not signatory of {message['signature']}")
        if rules := invitation.get("message"):
            group = rules["groups"]["param"]["inGroup"]
            if (
                any(group not in self._groups_of(one) for one in message["groups"])
                or message.get("parentGroup") != rules["parentGroup"]["param"]["const"]
                or message["signature"] not in rules["signature"]["param"]["enum"]
                or not re.fullmatch(rules["replyTo"]["param"]["regex"], message.get("replyTo", "~"))
            ):
                refuse(400, "ValidationError")
        self.messages.append(message)
        return {}

    def _post_invitation(self):
        if not self.may_read(g.person, self.invitations[request.json["invitations"]]):
            refuse(403, "ForbiddenError")
        change = request.json["invitation"]
        base = {} if request.json.get("replacement") else self.invitations.get(change["id"], {})
        self.invitations[change["id"]] = merged(base, change)
        return request.json

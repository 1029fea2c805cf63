"""A small made-up venue on the OpenReview stand-in, with a cast for the access rule.

Pat is a program chair. So is Cora, who wrote submission 1 and has a declared conflict with 2.
Arun is the area chair of 2 and 3. Every private detail contains the word "Secret".
"""

from dataclasses import dataclass

from .factories import PLAIN_TEXT
from .openreview import ACCOUNT, CHAIRS, VENUE, merged
from .stages import rebuild

ROSTER = """email,role,name,aliases,conflicts
pat@example.org,program_chair,Pat Example,~Pat_Example1,
cora@example.org,program_chair,Cora Example,~Cora_Example1,2
arun@example.org,area_chair,Arun Example,~Arun_Example1,
"""
RATINGS = {1: (2, 9, 5), 2: (1, 8, 6), 3: (3, 10, 6), 4: (8, 8, 7), 5: (3, 3, 4), 6: (6, 5)}
DUE = 4_102_444_800_000
OWN_SCRIPT = {"script": "def process(client, edit, invitation):\n    pass\n", "delay": 1000}

_FORM = {
    "review": {"value": {"param": {"type": "string"}}},
    "rating": {"value": {"param": {"type": "integer", "enum": list(range(1, 11))}}},
    "confidence": {"value": {"param": {"type": "integer", "enum": list(range(1, 6))}}},
    "aside": {"value": {"param": {"type": "string"}}, "readers": [CHAIRS]},
}


@dataclass(frozen=True)
class Roles:
    """What a venue calls the groups of a paper."""

    reviewers: str = "Reviewers"
    area_chairs: str = "Area_Chairs"
    seniors: str = "Senior_Area_Chairs"
    second_reviewers: str | None = None


USUAL = Roles()
AAAI = Roles("Program_Committee", "Senior_Program_Committee", "Area_Chairs")
TWO_REVIEWER_ROLES = Roles(second_reviewers="Technical_Reviewers")


def member(role, suffix):
    """The name of an anonymous group, as openreview-py's `get_anon_committee_name` spells it."""
    return f"{role.removesuffix('s')}_{suffix}"


def content(**values):
    return {name: {"value": value} for name, value in values.items()}


class Conference:
    def __init__(self, server, roles=USUAL):
        self.server, self.roles = server, roles
        self.reviewer_roles = [*filter(None, (roles.reviewers, roles.second_reviewers))]
        settings = content(
            subtitle="Conf 2030",
            contact="Chairs@example.org",
            review_rating="rating",
            api_key="SecretKey",
            reviewers_name=roles.reviewers,
            reviewers_anon_name=member(roles.reviewers, ""),
            submission_reviewer_roles=self.reviewer_roles,
            review_names=["Official_Review", *(f"{r}_Review" for r in self.reviewer_roles[1:])],
            area_chairs_name=roles.area_chairs,
            senior_area_chairs_name=roles.seniors,
        )
        server.add_group(VENUE, CHAIRS, content=settings)
        server.add_group(CHAIRS, ACCOUNT, "~Pat_Example1", "~Cora_Example1", readers=[VENUE])
        server.invitations[f"{VENUE}/-/Edit"] = {"id": f"{VENUE}/-/Edit", "readers": [VENUE]}
        for name, child in (
            (
                "Official_Review",
                {"edit": {"note": {"content": _FORM}}, "postprocesses": [OWN_SCRIPT]},
            ),
            ("Official_Comment", {}),
        ):
            id = f"{VENUE}/-/{name}"
            server.invitations[id] = {"id": id, "readers": [VENUE], "edit": {"invitation": child}}

    def review_everything(self):
        for number, ratings in RATINGS.items():
            self.submit(number)
            for reviewer, rating in enumerate(ratings, start=1):
                self.review(number, reviewer, rating)
        return self

    def open_stages(self):
        """Gives every paper its own invitations, which saving their stage then rebuilds."""
        self.server.groups[VENUE]["content"] |= content(
            submission_name="Submission",
            submission_venue_id=f"{VENUE}/Submission",
            rejected_venue_id=f"{VENUE}/Rejected_Submission",
            meta_invitation_id=f"{VENUE}/-/Edit",
        )
        for note in self.server.notes.values():
            if note["id"] == note["forum"]:
                note["content"] = content(venueid=f"{VENUE}/Submission") | note["content"]
            elif note["id"].startswith("review"):
                note["number"] = int(note["id"][-1])
        paper = VENUE + "/Submission${2/content/noteNumber/value}"
        readers = self._everyone_on(paper)
        self._open_stage("Official_Review", paper, readers)
        self._open_stage("Official_Comment", paper, {"param": {"enum": readers}})
        review = paper + "/Official_Review${2/content/replyNumber/value}"
        self._open_stage("Rebuttal", review, readers, reply_to="Official_Review")

    def open_track(self, numbers, main_due, track_due):
        """ICML's position papers: a second review stage, with each stage for its own papers.

        Both name a paper's invitation Official_Review, as `ReviewStage` does by default.
        """
        for note in self.server.notes.values():
            if note["id"] == note["forum"]:
                answer = "Yes" if note["number"] in numbers else "No"
                note["content"] |= content(position_paper_track=answer)
        self.open_stages()
        paper = VENUE + "/Submission${2/content/noteNumber/value}"
        stages = {"Official_Review": ("No", main_due), "Position_Paper_Review": ("Yes", track_due)}
        queries = {name: {"position_paper_track": answer} for name, (answer, _) in stages.items()}
        self.server.groups[VENUE]["content"] |= content(source_submissions_query_mapping=queries)
        for name, (_, due) in stages.items():
            dated = {"id": f"{paper}/-/Official_Review", "duedate": due}
            self._open_stage(name, paper, self._everyone_on(paper), dated, content=queries[name])

    def open_decisions(self, options, accepting):
        """A decision stage with the venue's own labels."""
        settings = content(decision_name="Decision", accept_decision_options=accepting)
        self.server.groups[VENUE]["content"] |= settings
        form = {"decision": {"value": {"param": {"type": "string", "enum": options}}}}
        id, child = f"{VENUE}/-/Decision", {"edit": {"note": {"content": form}}}
        self.server.invitations[id] = {"id": id, "readers": [VENUE], "edit": {"invitation": child}}

    def _open_stage(self, name, prefix, readers, overrides=(), **source):
        id, reviewers = f"{VENUE}/-/{name}", self.roles.reviewers
        child = {
            "id": f"{prefix}/-/{name}",
            "invitees": [VENUE, f"{VENUE}/Submission${{3/content/noteNumber/value}}/{reviewers}"],
            "description": {"param": {"const": {"delete": True}}},
            "cdate": 1,
            "duedate": DUE,
            "edit": {"note": {"readers": readers, "writers": [VENUE, "${3/signatures}"]}},
        }
        child.update(overrides)
        values = {"noteId": {}, "noteNumber": {}, "replyto": {}, "replyNumber": {}}
        stage = {
            "id": id,
            "domain": VENUE,
            "readers": [VENUE],
            "dateprocesses": [{"dates": ["#{4/mdate} + 5000"]}],
            "content": content(source={"venueid": [f"{VENUE}/Submission"]} | source),
            "edit": {"content": values, "replacement": True, "invitation": child},
        }
        self.server.invitations[id] = merged(self.server.invitations.get(id, {}), stage)
        rebuild(self.server, id)

    def submit(self, number, title=None):
        group = f"{VENUE}/Submission{number}"
        author = "~Cora_Example1" if number == 1 else f"~Secret_Author{number}"
        self.server.add_group(f"{group}/Authors", author)
        anonymous = f"{group}/{member(self.roles.area_chairs, 'a1')}"
        self.server.add_group(anonymous, "~Arun_Example1")
        # The anonymous group stays behind where the assignment was taken back.
        assigned = [anonymous] if number in (2, 3) else []
        self.server.add_group(f"{group}/{self.roles.area_chairs}", *assigned)
        fields = content(
            title=title or f"Study number {number}",
            abstract="We prune networks.",
            authors=["Secret Name"],
            authorids=[author],
            _bibtex="@article{Secret}",
        )
        note = {"id": f"paper{number}", "number": number, "content": fields, "readers": [VENUE]}
        return self.server.edit(f"{VENUE}/-/Submission", note | {"signatures": [author]})

    def admit_area_chair(self, password="Arun's own"):
        """Gives Arun a login, and everything the readers that openreview-py's venue code gives it.

        So he can't read the conflicts, the stages, the authors, or a paper's review invitation.
        Call it last. He also reviews submission 4 and wrote 5, and so can read both.
        """
        server, roles = self.server, self.roles
        server.passwords["~Arun_Example1"] = password
        server.add_group(f"{VENUE}/Submission4/{roles.reviewers}", "~Arun_Example1")
        server.groups[f"{VENUE}/Submission5/Authors"]["members"].append("~Arun_Example1")
        for role in (roles.area_chairs, roles.seniors, "Program_Chairs"):
            id = f"{VENUE}/{role}/-/Conflict"
            server.invitations[id] = {"id": id, "readers": [VENUE]}
        for note in server.notes.values():
            if note["id"] == note["forum"]:
                paper = f"{VENUE}/Submission{note['number']}"
                note["readers"] = [VENUE, *self._everyone_on(paper)]
                for key in ("authors", "authorids", "_bibtex"):
                    note["content"][key]["readers"] = [VENUE, f"{paper}/Authors"]
                self._guard_paper(paper)
        return "~Arun_Example1", password

    def _guard_paper(self, paper):
        server, roles = self.server, self.roles
        chairs = [f"{paper}/{role}" for role in (roles.seniors, roles.area_chairs)]
        reviewers = f"{paper}/{roles.reviewers}"
        may_identify = server.groups.get(reviewers, {}).get("deanonymizers", [])
        group_readers = {roles.reviewers: [*chairs, reviewers], roles.area_chairs: chairs}
        for id, group in server.groups.items():
            if id.startswith(f"{paper}/"):
                name = id.removeprefix(f"{paper}/")
                is_reviewer = name.startswith(member(roles.reviewers, "r"))
                others = may_identify if is_reviewer else group_readers.get(name, [])
                group["readers"] = [VENUE, id, *others]
        invitees = {"Official_Review": [reviewers], "Meta_Review": chairs[1:]}
        invitees["Official_Comment"] = self._everyone_on(paper)
        for id, invitation in server.invitations.items():
            prefix, _, name = id.partition("/-/")
            if prefix in (paper, VENUE):
                invitation["readers"] = [
                    VENUE,
                    *(invitees.get(name, []) if prefix == paper else []),
                ]

    def add_senior(self, number, person="~Sam_Example1"):
        self.server.add_group(f"{VENUE}/Submission{number}/{self.roles.seniors}", person)

    def staff(self, number, reviewers, identity_readers=None, role=None):
        """Lists the paper's reviewers, and opens the invitations for writing to its people.

        OpenReview makes those for the first role of reviewers alone.
        """
        paper, role = f"{VENUE}/Submission{number}", role or self.roles.reviewers
        if identity_readers is None:
            identity_readers = (self.roles.seniors, self.roles.area_chairs)
        anonymous = {n: f"{paper}/{member(role, f'r{n}')}" for n in reviewers}
        for reviewer, group in anonymous.items():
            self.server.add_group(group, f"~Secret_Reviewer{reviewer}")
        self.server.add_group(
            f"{paper}/{role}",
            *anonymous.values(),
            anonids=True,
            deanonymizers=[VENUE, *(f"{paper}/{reader}" for reader in identity_readers)],
        )
        chairs = self.roles.area_chairs
        for prefix, role in ((paper, self.roles.reviewers), (f"{paper}/{chairs}", chairs)):
            rules = {
                "groups": {"param": {"inGroup": f"{paper}/{role}"}},
                "parentGroup": {"param": {"const": f"{paper}/{role}"}},
                "signature": {"param": {"enum": [VENUE, CHAIRS]}},
                "replyTo": {"param": {"regex": r"~.*|[a-z0-9_.-]{2,}@[a-z0-9_.-]{2,}\.[a-z]{2,}"}},
            }
            id = f"{prefix}/-/Message"
            self.server.invitations[id] = {"id": id, "readers": [VENUE], "message": rules}

    def review(self, number, reviewer, rating, text=PLAIN_TEXT):
        signer = member(self.roles.reviewers, f"r{reviewer}")
        self.server.add_group(f"{VENUE}/Submission{number}/{signer}", f"~Secret_Reviewer{reviewer}")
        fields = content(
            review=f"{text} See equation {number}.{reviewer}.",
            rating=rating,
            confidence=4,
            confidential_comments="Secret remark",
        )
        fields["aside"] = {"value": "Secret aside, for the chairs.", "readers": [CHAIRS]}
        return self._reply(
            number, "Official_Review", signer, fields, id=f"review{number}{reviewer}"
        )

    def respond(self, number, reviewer):
        fields = content(comment="We have added the baselines and an ablation in Table 3.")
        parent = f"review{number}{reviewer}"
        return self._reply(number, "Official_Comment", "Authors", fields, replyto=parent)

    def revise(self, number, reviewer, minutes=1, **values):
        """A partial edit, which names nothing but the note and what changes."""
        invitation = f"{VENUE}/Submission{number}/Official_Review{reviewer}/-/Review_Revision"
        note = {"id": f"review{number}{reviewer}", "content": content(**values)}
        return self.server.edit(invitation, note, minutes, readers=[VENUE])

    def decide(self, number, decision, readers=None):
        """Released to all who work on the paper, unless `readers` names its groups that read it."""
        more = {"signatures": [CHAIRS]}
        if readers is not None:
            more["readers"] = [CHAIRS, *(f"{VENUE}/Submission{number}/{one}" for one in readers)]
        return self._reply(number, "Decision", "Program_Chairs", content(decision=decision), **more)

    def change_readers(self, note_id, **change):
        """An edit such as ARR's and the ethics flag's, with groups to `add` or to `remove`."""
        note = {"id": note_id, "readers": change}
        return self.server.edit(f"{VENUE}/-/Edit", note, readers=[VENUE], signatures=[VENUE])

    def set_deadline(self, name, number=None, **dates):
        """A stage's, and with it every paper's. With a number, that paper's alone."""
        stage = f"{VENUE}/-/{name}"
        if number is None:
            change = {"id": stage, "edit": {"invitation": dates}}
            self.server.invitations[stage] = merged(self.server.invitations.get(stage, {}), change)
        papers = [
            note["number"] for note in self.server.notes.values() if note["id"] == note["forum"]
        ]
        for paper in [number] if number else papers:
            id = f"{VENUE}/Submission{paper}/-/{name}"
            child = {"id": id, "invitations": [stage], "tmdate": self.server.tick()}
            self.server.invitations[id] = child | dates

    def post(self, number, kind, signer, readers, under=None, **values):
        """A note of any other stage, perhaps under a review. Groups are those of the paper."""
        paper = f"{VENUE}/Submission{number}"
        note = {
            "forum": f"paper{number}",
            "replyto": f"review{number}{under}" if under else f"paper{number}",
            "signatures": [f"{paper}/{signer}"],
            "readers": [CHAIRS, *(f"{paper}/{reader}" for reader in readers)],
            "content": {k: v if isinstance(v, dict) else {"value": v} for k, v in values.items()},
        }
        prefix = f"{paper}/Official_Review{under}" if under else paper
        return self.server.edit(f"{prefix}/-/{kind}", note)

    def _everyone_on(self, paper):
        """The readers of a released note. A review's always include the paper's chairs."""
        roles = (self.roles.seniors, self.roles.area_chairs, *self.reviewer_roles, "Authors")
        return [CHAIRS, *(f"{paper}/{role}" for role in roles)]

    def _reply(self, number, kind, signer, fields, **more):
        group, forum = f"{VENUE}/Submission{number}", f"paper{number}"
        note = {
            "forum": forum,
            "replyto": forum,
            "signatures": [f"{group}/{signer}"],
            "readers": self._everyone_on(group),
            "content": fields,
        }
        return self.server.edit(f"{group}/-/{kind}", note | more)

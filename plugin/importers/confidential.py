"""Keeps confidential fields and the committee's names out of the text that is stored."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ...core.config import VenueConfig
from ...core.records import Role
from .batch import ImportBatch
from .files.cells import column_key, is_blank, plain_words
from .forms import wording
from .forms.questions import Question
from .forms.wording import is_for_authors

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[a-zA-Z]{2,}")
_NOT_NAMES = frozenset({"reviewer", "meta", "chair", "area", "senior", "the", "prof", "van", "von"})


@dataclass(frozen=True, slots=True)
class CommitteeMember:
    """Someone with a role on one paper. It is never stored."""

    role: Role
    alias: str
    """What stands in for the name: "Reviewer 2" or "the meta-reviewer"."""
    name: str = field(default="", repr=False)
    address: str = field(default="", repr=False)

    @property
    def name_in_any_order(self) -> tuple[str, ...]:
        return tuple(sorted(_parts(self.name)))

    def is_called(self, name: str, address: str) -> bool:
        if address and self.address:
            return address.casefold() == self.address.casefold()
        return bool(name) and tuple(sorted(_parts(name))) == self.name_in_any_order


def entries(cell: str) -> list[str]:
    """Split a list such as "Ann Lee (Univ A; Lab B)*; Bo Wu" into names or addresses."""
    text = cell.replace("*", "")
    for _ in range(3):  # An affiliation can hold brackets of its own.
        text = re.sub(r"\([^()]*\)", "", text)
    return [entry for part in text.split(";") if (entry := " ".join(part.split()))]


def addresses(cell: str) -> list[str]:
    return _ADDRESS.findall(cell.replace("*", " "))


def without_full_names(text: str, members: list[CommitteeMember]) -> str:
    """Replace the members' full names and addresses in a review with "[name]" and "[address]".

    A name in a review may be a citation, so an alias such as "Reviewer 2" would unmask them.
    """
    lowered = text.lower()
    for member in members:
        if member.address and member.address.lower() in lowered:
            text = re.sub(re.escape(member.address), "[address]", text, flags=re.IGNORECASE)
        name = member.name
        if " " in name and name.lower() in lowered and not _is_placeholder(name):
            # Only with a capital, since a name such as Long Run may be plain words too.
            text = re.sub(rf"(?<!\w)(?=[^a-z])(?i:{re.escape(name)})(?!\w)", "[name]", text)
    return text


def _is_placeholder(name: str) -> bool:
    """Tell whether a name is one such as "Reviewer 2", from an export that was made anonymous."""
    return all(part in _NOT_NAMES or part.isdigit() for part in _parts(name))


def without_names(text: str, members: list[CommitteeMember]) -> str:
    """Replace every part of the members' names in a discussion with their aliases."""
    text = _ADDRESS.sub("[address]", text)
    members = [member for member in members if not _is_placeholder(member.name)]
    aliases: dict[str, str] = {}
    for member in members:
        parts = _parts(member.name)
        for order in (parts, parts[::-1], parts[-1:] + parts[:-1]) if len(parts) > 1 else ():
            aliases[_whole(order)] = member.alias
    for member in members:
        for part in _parts(member.name):
            if part not in _NOT_NAMES and len(part) > 1 and not part.isdigit():
                # Only with a capital, so that Will Young leaves "will" and "young" alone.
                pattern = f"(?=[^a-z])(?i:{re.escape(part)})"
                is_shared = aliases.get(pattern, member.alias) != member.alias
                aliases[pattern] = "[name]" if is_shared else member.alias
    if not aliases:
        return text
    names = re.compile(rf"\b(?:{'|'.join(f'({pattern})' for pattern in aliases)})\b")
    replacements = list(aliases.values())
    return names.sub(lambda match: replacements[(match.lastindex or 1) - 1], text)


def _whole(parts: list[str]) -> str:
    return "(?i:" + r"[.,]?\s+".join(map(re.escape, parts)) + ")"


def _parts(name: str) -> list[str]:
    return re.findall(r"[\w'’-]+", " ".join(entries(name)).lower())


# Some exports hold hidden fields and don't say which they are. No list of confidential names can be
# complete, so a field from such an export is used only if it is known to be harmless.

_MAIN_SCORES = (wording.OVERALL, wording.CONFIDENCE, wording.EXPERTISE)


def _is_usual_score(question: Question) -> bool:
    """Tell whether it is an aspect score. Any aspect will do, as a score gives little away."""
    is_aspect = question.mentions(wording.ASPECT) or question.is_about(wording.VAGUE)
    return is_aspect and question.is_picked


def _casts_doubt(text: str) -> bool:
    return wording.hints_at_secrecy(text) or wording.names_committee(text)


def doubtful(questions: Sequence[Question]) -> list[Question]:
    """Return the questions that may be hidden, apart from those that plainly say they are."""
    # A plain "Comments" is the review, unless another field is the one for the authors.
    is_addressed = any(
        wording.is_addressed_to_authors(q.wording) and is_for_authors(q.wording) for q in questions
    )

    def is_plain(question: Question) -> bool:
        is_review = not is_addressed and question.is_about(wording.UNADDRESSED)
        is_usual = is_review or _is_usual_score(question)
        return is_for_authors(question.wording) or (is_usual and not _casts_doubt(question.wording))

    return [q for q in questions if not q.is_confidential and not is_plain(q)]


def withhold(batch: ImportBatch, source: str, questions: Iterable[Question]) -> frozenset[str]:
    """Return the keys of those `questions` that the chair hasn't asked for, and add a notice."""
    asked_for = _asked_for(batch.config)
    withheld = [
        question
        for question in questions
        if asked_for.isdisjoint(question.spellings) and not _is_main_score(question)
    ]
    names = ", ".join(f'"{question}"' for question in withheld if question.answers)
    notice = (
        f"{source} doesn't say who may read each field, so these are treated as confidential: "
        f"{names}. If the authors see one, add it to for_authors under [form] in a file for "
        "--config."
    )
    if names and notice not in batch.notices:
        batch.notices.append(notice)
    return frozenset(question.key for question in withheld)


def _is_main_score(question: Question) -> bool:
    """Tell whether it is the rating or the confidence, which are used even if they are hidden."""
    is_named = any(question.is_about(one) or question.asks_about(one) for one in _MAIN_SCORES)
    is_rating = (question.is_numeric or question.has_verdicts) and question.mentions(wording.SCORE)
    return question.is_picked and (is_named or (is_rating and not _casts_doubt(question.wording)))


def _asked_for(config: VenueConfig) -> set[str]:
    return {
        column_key(name)
        for form in (config.form, *config.tracks.values())
        for name in (
            *form.for_authors,
            *(form.prose or ()),
            *(form.aspects or ()),
            *(form.ethics or ()),
            *(form.rating, form.rating_after, form.confidence),
        )
        if name
    }


def confidential_fields(config: VenueConfig, questions: Iterable[Question]) -> set[str]:
    """Return the keys that are confidential by their wording or by the config file."""
    banned = set(map(column_key, config.form.confidential))
    return {q.key for q in questions if q.is_confidential or not banned.isdisjoint(q.spellings)}


# A review's text fields in one cell, each after a heading such as (SUMMARY), as in EasyChair.
#
# Reviewers write capitals in brackets too, so the headings are learnt from all the texts together.

UNHEADED = "Review"
"""The name of whatever comes before the first heading."""

_CANDIDATE = re.compile(
    r"\((?P<name>[^\W_](?:[^()a-z\n]|\([^()a-z\n]{1,100}\)){2,300})\)"
    # EasyChair's own name for the field ends the public part however it is written.
    r"|\(?(?P<default>(?i:confidential\s+remarks\s+for\s+the\s+program(?:me)?\s+committee))[):]?"
)
_WORD = re.compile(r"[^\W\d_]{4}|\bPC\b")
_LIST_MARK = re.compile(r"[IVX]+|(?:VERY )?(?:MINOR|MAJOR|IMPORTANT|OPTIONAL|TYPOS?|NIT)\W*\d*")
_SHARE_OF_A_FORM_FIELD = 0.25


def split_texts(texts: Sequence[str]) -> list[dict[str, str]]:
    """Split each text at its headings, and return its fields by name."""
    candidates = [list(_candidates(text)) for text in texts]
    counts = Counter(name for found in candidates for name in set(map(_name, found)))
    starts = [match for found in candidates for match in found if _starts_a_line(match)]
    headings = set(map(_name, starts))
    is_run_on = bool(starts) and not any(match.start() for match in starts)

    def is_heading(match: re.Match[str]) -> bool:
        name = _name(match)
        if _starts_a_line(match) or wording.is_confidential(name):
            return True
        is_usual = counts[name] > max(1, _SHARE_OF_A_FORM_FIELD * len(texts))
        return is_run_on and (name in headings or " " in name or is_usual or is_for_authors(name))

    def is_on_the_form(name: str) -> bool:
        is_later = wording.AFTER_REBUTTAL.search(plain_words(name)) is not None
        return counts[name] > 1 or len(texts) == 1 or is_later

    fields = []
    for text, found in zip(texts, candidates, strict=True):
        parts: dict[str, str] = {}
        name, start = UNHEADED, 0
        for match in filter(is_heading, found):
            following = _name(match)
            # A reviewer's own subheading must not end their confidential remarks.
            is_own = following in parts or not is_on_the_form(following)
            if not is_for_authors(name) and is_for_authors(following) and is_own:
                continue
            parts[name] = f"{parts.get(name, '')}\n{text[start : match.start()]}".strip()
            name, start = following, match.end()
        parts[name] = f"{parts.get(name, '')}\n{text[start:]}".strip()
        fields.append({name: part for name, part in parts.items() if not is_blank(part)})
    return fields


def has_headings(texts: Sequence[str]) -> bool:
    """Tell whether the texts have EasyChair's headings, and so were copied from there."""
    found = [match for text in texts for match in _candidates(text)]
    opening = sum(match.start() == 0 for match in found)
    return 2 * opening > len(texts) or any(
        wording.CONFIDENTIAL.search(plain_words(_name(match))) for match in found
    )


def _candidates(text: str) -> Iterator[re.Match[str]]:
    for match in _CANDIDATE.finditer(text):
        if match["default"] or (
            _WORD.search(match["name"]) and not _LIST_MARK.fullmatch(match["name"])
        ):
            yield match


def _name(match: re.Match[str]) -> str:
    name = " ".join((match["name"] or match["default"]).split()).capitalize()
    return re.sub(r"\bpc\b", "PC", name, flags=re.IGNORECASE)


def _starts_a_line(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 20) : match.start()].rstrip(" \t")
    return before[-1:] in ("", "\n")

"""Finds reviews that would serve authors badly: they give no reasons, or they insult."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from ...core.audit_remarks import AuditCheck, AuditFinding
from ...core.records import SECTION_BREAK, Review
from ...core.scales import Scale
from ...core.venue import Thread
from .passages import Cues, Passage, Sentence, any_of, phrase

# On a scale from 0 for the worst rating to 1 for the best.
_LOW_RATING = 0.35
# A review of more characters than this nearly always says something particular.
_LONGEST_THIN_REVIEW = 2000
_LONGEST_VAGUE_ANSWER = 300
_MOST_PARTICULAR_WORDS = 5
_SUMMARY_LENGTHS = range(120, 1200)

_ASKS_FOR_CRITICISM = Cues("weak, question, limitation, concern, cons., improve, reject")
_ASKS_FOR_SUMMARY = Cues("summar")
_ASKS_FOR_PRAISE = Cues("strength, pros.")
_NO_ANSWER = phrase(
    "^(n a|na|none|no|nothing|no (questions?|comments?))$",
    "^[please] (see|refer to) ~2 (above|below|summary|weakness*)( (section|part|above))?$",
)
_FINDS_FAULT = phrase(
    any_of(
        """not, no, nor, none, nothing, but, however, although, unfortunately, only, too, lack*,
        miss*, weak*, poor*, limited, unclear, insufficient*, incremental, trivial, marginal, hard,
        difficult, confus*, wrong, incorrect, flaw*, should, would, could, need*, must, fail*,
        concerns?, cons, reject*, incomplete, unfinished, unconvincing, standard, little, why, how,
        please, suggest*, recommend*, errors?, typos?, problematic, already, bad*, rather, less,
        just, merely, simply, straight ?forward, obvious*, known, similar, seems?, question*"""
    )
)
_JUDGES = phrase(
    any_of(
        """i, my, me, good, well, nice*, clear*, interest*, strong*, solid, great, excellent, sound,
        convinc*, impress*, important, useful, valuable, accept*, easy, promising, thorough*,
        reasonable, elegant, significant, original, beautiful, pros, seems?, very, novelty,
        intuitive*, while, practical, like, nicely, appreciate*, outstanding, effective*"""
    )
)
# A summary retells the faults of earlier work and the merits that the paper claims. Only these
# show that it also holds the reviewer's own view.
_SPEAKS_UP = phrase(
    any_of(
        """i, my, me, reviewer, please, sorry, unfortunately, should, could, would, seems?, unclear,
        poorly, well written, interesting, convincing, novelty, incremental, weakness*, accept*,
        reject*, incomplete, unfinished, (paper|submission|manuscript|work) (is|does|has|lacks)"""
    )
)
# Words with which any paper could be dismissed unread. Those under four letters need no listing.
_ALL_PURPOSE = phrase(
    any_of(
        """paper*, work*, manuscript, submission, author*, method*, approach*, idea*, model*,
        technique*, propos*, contribut*, novel*, original*, innovat*, technical*, experiment*,
        result*, evaluat*, analys*, theor*, empirical*, writ*, present*, motivat*, qualit*, clar*,
        clear*, unclear, significan*, sufficient*, insufficient*, enough, limit*, lack*, weak*,
        poor*, incremental, trivial, marginal, simple, standard, convinc*, unconvincing, good, well,
        hard, difficult, follow, read*, understand, confus*, improv*, need*, should, would, could,
        must, reject*, accept*, publi*, conference, iclr, neurips, venue, level, meet*, ready,
        interest*, insight*, related, exist*, previous, prior, many, much, more, most, some, very,
        quite, rather, overall, this, that, these, there, they, their, with, from, have, been, does,
        seem*, appear*, think, feel, believe, however, although, though, also, please, refer,
        above, below, summary, section, question*, none, nothing, comment*, discussion, current,
        comprehensive, meaningful, problem*, topic, what, which, about, main, major, concern*"""
    )
)
# A formula, a question, a number or a source ties criticism to this paper. So does "unfinished".
_ANCHOR = re.compile(
    r"[$?]|unfini|incomplete|not complete|[Nn]o reference|(?<=[a-z] )\d|\\[a-z]|\[\d|https?:"
)


def find_missing_criticism(review: Passage, thread: Thread, scale: Scale) -> list[AuditFinding]:
    """Whether a short review only retells the paper, or rejects it in words that fit any paper."""
    rating = thread.review.rating
    if rating is None or not 0 < len(review.text) <= _LONGEST_THIN_REVIEW:
        return []
    fields = [part for part in thread.review.sections if _ASKS_FOR_CRITICISM.occur_in(part.name)]
    if any(len(field.text) > _LONGEST_VAGUE_ANSWER for field in fields) or not _is_english(review):
        return []
    if len(review.text) in _SUMMARY_LENGTHS and not any(
        _gives_a_view(sentence, heading)
        for sentence, heading in _with_headings(review, thread.review)
    ):
        return [AuditFinding(kind=AuditCheck.SUMMARY_ONLY, span=(0, 0))]
    # Without a field for it, criticism can't be told from summary well enough to call it vague.
    if not fields or scale.to_unit(rating) > _LOW_RATING:
        return []
    criticism = list(_criticism(_with_headings(review, thread.review)))
    if _is_concrete(criticism):
        return []
    audit_findings = [sentence.finding(AuditCheck.VAGUE_CRITICISM) for sentence in criticism]
    return audit_findings or [AuditFinding(kind=AuditCheck.VAGUE_CRITICISM, span=(0, 0))]


def _gives_a_view(sentence: Sentence, heading: str) -> bool:
    if _ASKS_FOR_CRITICISM.occur_in(heading) or _ASKS_FOR_PRAISE.occur_in(heading):
        return not sentence.says(_NO_ANSWER)
    views = [_SPEAKS_UP] if _ASKS_FOR_SUMMARY.occur_in(heading) else [_FINDS_FAULT, _JUDGES]
    return "?" in sentence.text or any(map(sentence.says, views))


def _criticism(sentences: Iterable[tuple[Sentence, str]]) -> Iterator[Sentence]:
    """Every field that asks for faults, and the rest of any other from its first fault on."""
    for heading, field in groupby(sentences, key=itemgetter(1)):
        has_begun = _ASKS_FOR_CRITICISM.occur_in(heading)
        for sentence, _ in field:
            has_begun = has_begun or "?" in sentence.text or sentence.says(_FINDS_FAULT)
            if has_begun and not sentence.says(_NO_ANSWER):
                yield sentence


def _is_english(review: Passage) -> bool:
    """In another language, the absence of our words would prove nothing."""
    return " the " in review.text.lower() or " is " in review.text


def _with_headings(passage: Passage, review: Review) -> Iterator[tuple[Sentence, str]]:
    sections = iter(review.sections)
    end, heading = 0, ""
    for sentence in passage.sentences():
        while sentence.span[0] >= end:
            section = next(sections)
            end, heading = end + len(section.text) + len(SECTION_BREAK), section.name
        yield sentence, heading


def _is_concrete(criticism: list[Sentence]) -> bool:
    if any(_ANCHOR.search(sentence.text) for sentence in criticism):
        return True
    words = {word for sentence in criticism for word in sentence.words.split() if len(word) > 3}
    return sum(not _ALL_PURPOSE.fullmatch(word) for word in words) > _MOST_PARTICULAR_WORDS


QUALITY_CUES = Cues(
    """nonsense, garbage, rubbish, trash, junk, crap, bullshit, joke, ridicul, laughabl, pathetic,
    worthless, stupid, idiot, dumb, waste, wasting, insult, ashamed, shame, disgrace,
    embarrass, incompeten, clueless, ignorant, lazy, laziness, arrogan, amateur, undergrad, school,
    homework, course, class project, class report, class assign, student project, student report,
    no idea, no clue, bother, basics, basic knowl, basic underst, basic conc, fundamentals,
    atrocious, authors even, you even, worst paper, worst subm, worst manu"""
)
_THE_WORK = any_of(
    """paper, submission, manuscript, work, draft, writing, presentation, claims?, argument, idea,
    statement, section, proofs?, experiments, notation, rebuttal, organization, english"""
)
_IS = "(is|are|was|seems?|looks?|reads?|feels?|sounds?) [to be|like]"
_UTTERLY = "[just|simply|all|complete*|total*|utter*|pure*|absolute*|frankly|really|plain|quite]"
_CONTEMPT = any_of(
    """nonsense, garbage, rubbish, trash, junk, crap, bullshit, joke, ridiculous, laughable,
    pathetic, worthless, stupid, idiotic, dumb, disgrace*, shameful, amateurish, atrocious"""
)
_SCHOOLWORK = (
    "(undergrad*|high school|course|class|student|homework) ~1 "
    "(project|report|assignment|essay|homework|exercise)"
)
_READERS = "(my|our|everyones|[the] (reviewers?|readers?))"
_AUTHORS = "(authors?|you)"
_RUDE = phrase(
    # About the work.
    f"({_THE_WORK}|^this) ~3 {_IS} {_UTTERLY} [a|an] {_UTTERLY} {_CONTEMPT}",
    f"(this|such a) {_CONTEMPT} (paper|submission|manuscript|work)",
    f"({_THE_WORK}|^this|^it) ~4 (like|resembles?|level of) (a|an) ~1 {_SCHOOLWORK}",
    f"(?<!stop )(?<!i do not )wast(e|es|ed|ing) [of] {_READERS} ~2 time",
    f"({_THE_WORK}|reading|reviewing) ~3 (is|was) a ~1 waste of time",
    f"({_THE_WORK}|^this) ~3 insult* [to] ~2 (reviewers?|readers?|community|intelligence)",
    "worst (papers?|submissions?|manuscripts?) [that] i ~2 (read|reviewed|seen)",
    # About the people.
    f"{_AUTHORS} (are|is|were|seems?|appears?) [to be] [too|very|being] {_UTTERLY} "
    "(incompetent|clueless|ignorant|lazy|arrogant|stupid|amateurs?)",
    f"{_AUTHORS} ~2 (ashamed|embarrassed)|shame on",
    "authors? [clearly|obviously|seems? to|appears? to] (have|has) no (idea|clue)",
    "(did|have|do) (the authors?|you) even (read|know|understand|bother|proofread)",
    "authors? ~3 not [even] (bother*) to (read|proofread|check)",
    "authors? ~3 (not (understand|know)|lacks?) [even] [the|a] (basics?|fundamentals)",
    "authors? ~2 (go back to school|take ~3 (course|class)|learn ~2 basics?)",
)


def find_rudeness(passages: Iterable[Passage]) -> Iterator[AuditFinding]:
    """Contempt for the work, or a slight on its authors. Blunt criticism is neither."""
    for passage in passages:
        for sentence in passage.sentences_with(QUALITY_CUES):
            if _RUDE.search(sentence.own_words):
                yield sentence.finding(AuditCheck.RUDE)

"""Finds reviews that serve authors badly: placeholders, refusals, missing reasons and insults."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from ...core.audit import AuditCheck, AuditFinding
from ...core.records import SECTION_BREAK, Review
from ...core.scales import Scale
from ...core.venue import Paper, Thread
from .passages import Cues, Passage, Sentence, any_of, phrase

# Finds ratings that rest on no review: the reviewer can't judge, or left a placeholder.
#
# "I am no expert, but…" before a full review is modesty, and "I can't judge the proofs" concerns
# one part. A refusal is about the whole paper, or else is nearly all that the review says.

# Lengths are in characters, and count an answer once even if it was pasted into every field.
_TINY_REVIEW = 350
_SHORT_REVIEW = 700
_FULL_REVIEW = 2000
_FEWEST_WORDS = 4

REFUSAL_CUES = Cues(
    """i cannot, i can t., i can not, i could not, i couldn t, reviewer cannot, and cannot,
    so cannot, thus cannot, hence cannot, therefore cannot, unable, not able, qualif, unqualif,
    competent, expertise, confident, position to, person to, right person, right reviewer,
    background to, knowledge to, experience to, beyond my, outside my,
    my review, my rating, my score, my assessment, my evaluation, this review, placeholder,
    another review, another qual, another expert, different reviewer, additional reviewer,
    reassign, re assign, assigned to me,
    recuse, abstain, conflict of, not review, not read, not conduct, am not provid, not be provid,
    have not provid, will not provid"""
)
_I = "(i|this reviewer|the reviewer)"
_SUBJECT_IS_THE_REVIEW = phrase("i|my|me|review*|placeholder|assess|evaluate|judge|assign*")
_PAPER = "(this|the) [present|current|submitted] (paper|submission|work|manuscript|article)"
_JUDGE = any_of("review, assess, evaluate, judge, rate, score, referee")
_VERDICT = any_of("review, assessment, evaluation, judge?ment, opinion, feedback, rating")
_GIVE = any_of("provid*, giv*, offer*, writ*, mak*, complet*, conduct*, perform*, do, deliver*")
_FIT = any_of("qualified, competent, able, equipped, confident, fit, capable, in a ~1 position")
_SKILL = any_of("expertise, background, knowledge, competence, experience, qualifications?")
_CANNOT = any_of(
    f"""(can|could) not, unable to, in no position to, unqualified (to|for),
    not ~5 {_FIT} [enough] (to|for|of),
    (not ~1 (have|possess)|lack|have no) ~4 {_SKILL} ~4 to,
    not ~5 (right|appropriate|suitable|qualified) (person|reviewer) (to|for)"""
)
_WELL = (
    "[fully or] [properly|fairly|adequately|meaningfully|competently|confidently|reliably|really]"
)
_MERITS = "[the] (quality|merits?|strengths and weaknesses)"
_JUDGE_IT = any_of(
    f"""{_WELL} {_JUDGE}(ing)? ({_PAPER}|{_MERITS} of {_PAPER}), review it,
    [the] review of {_PAPER},
    {_WELL} {_GIVE} ~4 {_VERDICT} (of|for|on|to) ({_PAPER}|it),
    {_WELL} {_GIVE} (a|an|the|any|my) ~3 (review(?! of)|(assessment|evaluation|judge?ment)$)"""
)
_CANNOT_JUDGE = phrase(f"({_I} ~14 |^[sorry|you are] ){_CANNOT} {_JUDGE_IT}")
# These lay the fault with the paper, or limit the statement to one side of it.
_QUALIFIED = phrase(
    "if|unless|until|without|whether|in its (current|present)|as (is|written|it stands)",
    "(unclear|ambigu|incomplete|missing|confus|unread|draft|poorly|clarif)*",
    f"{_PAPER} (from|in terms of|against|relative|regarding|with|on|as an?)",
    f"{_PAPER} [too|any|very] (high*|more|positively|favou?rably|above)",
    f"{_PAPER} in a ~1 (perspective|sense|way)",
    "^(originality|novelty|significance)",
)
_HEDGED = phrase("probably|perhaps|may|might|fully|thorough*|deep*|confident|accurate*|expert")
_MY_VERDICT = f"(my|this) [current] ({_VERDICT}|score|recommendation)s?"
_WITHDRAWS = phrase(
    "(please|kindly|should|chairs?|acs?|pcs?|to) ~2 (ignore|disregard|discard|exclude|delete) "
    f"{_MY_VERDICT}",
    f"^(ignore|disregard) {_MY_VERDICT}",
    f"{_MY_VERDICT} ~4 (should|can|must) be (ignored|disregarded|discarded|excluded)",
    f"{_MY_VERDICT} ~4 (should|must) not (count|be (count*|considered|used|taken into account))",
    f"(please|kindly) do not (count|consider|use|rely on|take) {_MY_VERDICT}( into \\w+)?$",
    f"{_JUDGE}ing {_PAPER} is ~1 (beyond|outside) my",
    "(please|request|ask|suggest|recommend|urge|hope) ~5 (assign|find|invite|introduce|seek) "
    "~4 (another|a different|an additional|a more) ~1 reviewer",
    f"(please|request|ask|should be) ~4 re ?assign* ~3 ({_PAPER}|reviewer)",
    f"{_I} ~3 (recuse myself|abstain from (reviewing|rating|scoring))",
    f"{_I} have a conflict of interest",
    f"{_PAPER} ~3 (mistakenly|wrongly|incorrectly) assigned to me",
    f"{_I} (have|did|will|am) not [be] (review|read)(ed|ing)? {_PAPER}$",
    f"{_I} (have|did|will|am) not [be] {_GIVE} (a|an) [technical|official|full] review",
    "(this|my) (review|rating|score) is ~2 a placeholder",
    "(this is|^) ?[just|only] [a] placeholder (review|rating|score)",
)
# In a full review these are caveats. In a short one they are its message.
_STRUGGLES = phrase(
    f"{_I} ~8 {_CANNOT} ~2 ({_JUDGE}|{_VERDICT})",
    f"{_I} ~3 not ~2 (have|had|find) ~2 time to ~1 (read|review)",
    f"(hard|difficult|impossible) for me to ~2 ({_JUDGE}|{_VERDICT})",
    f"{_VERDICT} is (hard|difficult|impossible) for me",
    f"not [to] (submit|{_GIVE}) (a|any) reviews?",
    "not ~2 (right|best) (person|reviewer)",
)
_IS_A_STRANGER = phrase(
    "(outside|out of|beyond|not in|not within|far from|not) [of] my "
    f"~3 ({_SKILL}|area|field|domain|scope)",
    f"not (match|fit|align with|related to) my ~2 ({_SKILL}|area|field|research)",
    f"{_I} ~2 (know (nothing|[very] little)|am unfamiliar|have [very] (little|limited) {_SKILL})",
    f"{_I} ~3 (not|no) ~3 (expert|familiar|qualified|competent)",
    f"{_I} ~3 (not ~1 have|lack|have no|know little) ~3 {_SKILL}",
    "(wrong*|mistake*) ~3 assign*|assign* ~4 (mistake|error)",
)
_CONDITION = phrase("if(?! possible)|unless|in case")
_GOES_ON_TO_JUDGE = phrase("^(although|though|while)", "i ~20 (but|however|nevertheless)")
_STILL_TO_COME = phrase(
    "review ~2 (to|will) (follow|come|be (added|posted|submitted|uploaded|provided|completed))",
    "will ~1 (post|add|submit|upload|provide|write|complete|finish) ~3 review",
    "will (fill (in|out)|be (filled|completed|added) (in|later|soon))",
    "review [is] (pending|in progress|coming|forthcoming)",
    "^[this is] [just] [a] (placeholder|lorem ipsum|tbd|tba|todo|to be (added|done|completed))",
)


def find_refusals(review: Passage, thread: Thread, paper: Paper) -> Iterator[AuditFinding]:
    """Nothing for a review without a rating, since that counts in no mean."""
    if thread.review.rating is None:
        return
    answers = _distinct_answers(thread.review)
    if len(answers) < _TINY_REVIEW and len(answers.split()) < _FEWEST_WORDS and answers.isascii():
        # Where nobody has written more, the input has no prose, or the form asks for none.
        if any(len(other.review.text) > _TINY_REVIEW for other in paper.threads):
            first = next(review.sentences(), None)
            yield AuditFinding(kind=AuditCheck.DECLINED, span=first.span if first else (0, 0))
        return
    is_short = len(answers) <= _SHORT_REVIEW
    said = set()
    for sentence in review.sentences() if is_short else review.sentences_with(REFUSAL_CUES):
        if sentence.text in said:
            continue
        said.add(sentence.text)
        if _refuses(sentence, len(answers)) or (is_short and _excuses(sentence, review, answers)):
            yield sentence.finding(AuditCheck.DECLINED)


def _distinct_answers(review: Review) -> str:
    return " ".join(dict.fromkeys(section.text.strip() for section in review.sections))


def _refuses(sentence: Sentence, review_length: int) -> bool:
    if not sentence.says(_SUBJECT_IS_THE_REVIEW):
        return False
    if _WITHDRAWS.search(sentence.own_words):
        return not sentence.says(_CONDITION)
    if review_length > _FULL_REVIEW and sentence.says(_HEDGED):
        return False
    return bool(_CANNOT_JUDGE.search(sentence.own_words)) and not sentence.says(_QUALIFIED)


def _excuses(sentence: Sentence, review: Passage, answers: str) -> bool:
    if sentence.says(_STILL_TO_COME):
        return True
    if sentence.says(_GOES_ON_TO_JUDGE) or sentence.says(_QUALIFIED):
        return False
    fills_the_form = len(answers) <= _TINY_REVIEW or review.text.count(sentence.text) > 1
    return sentence.says(_STRUGGLES) or (fills_the_form and sentence.says(_IS_A_STRANGER))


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

"""Finds ratings that rest on no review: the reviewer can't judge, or left a placeholder.

"I am no expert, but…" before a full review is modesty, and "I can't judge the proofs" concerns one
part. A refusal is about the whole paper, or else is nearly all that the review says.
"""

from collections.abc import Iterator

from ...core.audit_remarks import AuditCheck, AuditFinding
from ...core.records import Review
from ...core.venue import Paper, Thread
from .passages import Cues, Passage, Sentence, any_of, phrase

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

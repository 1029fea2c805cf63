"""Runs the checks on a review's own words. Chatbot residue and a chair's dissent are found here."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from ...core.audit import LAST_WORD, AuditCheck, AuditFinding, Span
from ...core.records import Submission
from ...core.venue import Paper, Thread, is_by_reviewer_of
from ..text.patterns import LazyPattern
from ..text.sentences import first_part, split_sentences
from . import promises, quality
from .passages import Cues, Passage, Sentence, any_of, is_about, phrase
from .policy_violations import VIOLATION_CUES, find_policy_violations

# Finds what pasting from a chatbot leaves behind: its markup, and its talk to the user.
#
# A mark shows how some text travelled, perhaps only a link. It does not show who wrote the review.

_MARKUP = tuple(
    LazyPattern(mark)
    for mark in (
        # Links that a chatbot handed out.
        r"utm_source=(?:chatgpt|openai|perplexity|copilot|gemini|claude|grok|deepseek)(?:\.\w+)?",
        r"ppl-ai-file-upload",
        r"sandbox:/mnt/data",
        # Citations, which its own page would have drawn as buttons.
        r":contentReference(?:\[oaicite:\d{1,3}\])?",
        r"oai(?:cite|\\?_citation)",
        r"turn\d{1,3}(?:search|file|view|academia|news)\d{1,3}",
        r"【[\d:]{1,12}†[^】\n]{0,80}】",
        r"\[cite(?:\\?_start|\\?_end|: ?\d[\d, –-]{0,80})\\?\]",
        r"\[(?:citation|web|attached\\?_file|file):\d{1,3}\\?\]",
        r"\((?:start|end)\\?_span\)",
        r"<grok[:-](?:render|card)",
        # The page around an answer.
        r"ChatGPT (?:said:|can make mistakes\. Check|说[:：])",
        r"Gemini said(?=:|\s{0,2}\n)",
        r"Regenerate response",
        r"Thought for (?:\d{1,2}m )?\d{1,3} ?s(?:econds)?\b",
    )
)
# The letters of each mark. The one with a dagger has none.
_MARKUP_CUES = Cues(
    """utm source, ppl ai, sandbox, contentreference, oai, turn., citeturn, fileciteturn, cite.,
    citation., web., file., span., grok., chatgpt, gemini said, regenerate response, thought for"""
)

_TALK_CUES = Cues(
    """here is, here s, here are, below is, as an ai, as a large, as a language, my knowledge cut,
    my last, my training, would you like, you want me, like me to, you d like, you would like,
    if you want, if you like, if you wish, if you prefer, shall i, let me know, your notes,
    your draft, your bullet, your original, your points, your review, you uploaded, paste.,
    insert., you are a, act as a"""
)
_RESIDUE_CUES = Cues(_MARKUP_CUES.stems, _TALK_CUES.stems)
_REWORKED = any_of(
    """polished, refined, rewritten, reworded, rephrased, translated, revised, improved, edited,
    corrected, proofread, concise, condensed, shortened, shorter, expanded, professional, formal,
    natural, academic, fluent, cleaned up, english, (iclr|neurips|icml|reviewer|review) style"""
)
_REWORK = any_of(
    """draft, rewrite, rephrase, polish, refine, shorten, condense, expand, tighten, translate,
    format, reformat, convert, turn, tailor, adapt, soften, make, write, generate, produce, help,
    adjust, add, provide, suggest, prepare"""
)
_REVIEW_PART = any_of(
    """review, meta review, tone, wording, bullet*, version, (summary|strengths|weaknesses) section,
    reviewer, openreview, recommendation, (more|less) (concise|formal|critical|polite|harsh)"""
)
_HERE_IS = "^[#] [sure|certainly|of course|absolutely|okay|ok] (here is|heres|here are|below is)"
_TALK = phrase(
    # Handing the work over.
    f"{_HERE_IS} (a|an|the|your) ~3 {_REWORKED} ~3 (review|questions|weaknesses|strengths)",
    f"{_HERE_IS} (a|an|the) ~4 (version|translation|rewrite|draft) of your "
    "~2 (review|text|comment*|notes|points|summary|questions|weaknesses|strengths)",
    f"{_HERE_IS} (the|an|your) [english] translation",
    f"{_HERE_IS} (a|an) ~4 review (of|for) the ~1 (paper|manuscript|submission)",
    f"{_HERE_IS} ~4 {_REWORKED} (version|translation) ~3 (tone|english|reviewer|review form)",
    "^(sure|certainly|of course|absolutely) (here is|heres|below is) ~5 (review|version|draft)",
    "(review|version|draft) ~6 based on your (notes|draft|bullet points|points)",
    "(you can|ready to) [directly] [copy] [and] paste ~3 (openreview|review form|your review)",
    "(paper|pdf|manuscript) [that] you uploaded ~6 (review|summary)",
    # Offering more.
    f"(would you like|do you want|if you would like|if you want) me to ~1 {_REWORK}",
    f"if you (would like|like|want|wish|prefer) i can ~1 {_REWORK} ~10 {_REVIEW_PART}",
    f"(let me know if you|would you) [would] (like|want|prefer) (a|an|it|this) ~2 {_REWORKED} "
    "~2 (version|tone|review)",
    # Speaking of itself.
    "as an? (ai|ai assistant|[ai|large] language model) i (am|can|do|have)",
    "as of my (knowledge cut*|last [knowledge|training] update)",
    # The request, or a blank that was left for the user to fill.
    "^[please] (you are|act as) an? ~5 reviewer (for|of|at|with|tasked)",
    "^insert (paper title|title|your \\w+|rating|score) here$",
)
# A paper on these subjects gives its reviewers reason to quote a chatbot.
_CHATBOTS = Cues("chatbot, chatgpt, assistant, llm, language model, prompt")
_INTRODUCES = phrase("such as|e g|for example|for instance|(say|repl|respon|answer|output|phrase)*")
_QUOTE_MARK = re.compile(r"[\"“”`]")


def find_residue(review: Passage, submission: Submission) -> Iterator[AuditFinding]:
    """One finding for each sentence that holds a mark, with markup before talk."""
    reported = set()
    for sentence, (start, end) in _marks(review):
        if sentence.span in reported:
            continue
        reported.add(sentence.span)
        lead = review.text[sentence.span[0] : start]
        if not (_is_cited(lead) and is_about(submission, _CHATBOTS)):
            span = (sentence.span[0], max(end, sentence.span[1]))
            yield replace(
                sentence.finding(AuditCheck.CHATBOT_RESIDUE), span=span, mark=(start, end)
            )


def _marks(review: Passage) -> Iterator[tuple[Sentence, tuple[int, int]]]:
    if review.has(_MARKUP_CUES) or "†" in review.text:
        for pattern in _MARKUP:
            for mark in pattern.finditer(review.text):
                yield review.sentence_at(mark.start()), mark.span()
    for sentence in review.sentences_with(_TALK_CUES):
        if sentence.says(_TALK) and not _is_reported_speech(sentence):
            yield sentence, sentence.span


def _is_cited(lead: str) -> bool:
    """Whether a quotation is still open where the mark begins."""
    return len(_QUOTE_MARK.findall(lead)) % 2 == 1


def _is_reported_speech(sentence: Sentence) -> bool:
    """Whether the talk stands in quotation marks, or is introduced as an example."""
    talk = _TALK.search(sentence.own_words)
    return talk is None or _INTRODUCES.search(talk.string, 0, talk.start()) is not None


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)


_PANEL = r"(?:anon)?review(?:er)?s?\d?|referees?|R ?#?\d|scores?|ratings?|panel"
_CHAIR = r"I|we|my|our|S?ACs?|PCs?|(?:area |program(?:me)? )?chairs?|meta-? ?reviewer|committee"
_DEPARTS = _any_of(
    r"overrul\w+|overrid\w+|overturn\w*|discount\w*|disregard\w*|down-?weigh\w*|outweigh\w*",
    r"(?:less|little|no|more|lower) weight|go(?:ing)? against|sid(?:e|es|ing) with",
    rf"(?:despite|in spite of|notwithstanding|contrary to)\b.{{0,60}}\b(?:{_PANEL})",
    rf"(?:{_CHAIR})\b.{{0,30}}\b(?:disagrees?|(?:do|does|did) ?n[o']t (?:\w+ )?(?:agree|share))",
    r"(?:my|own|careful|close) reading",
    r"(?:not|n't)\b.{0,40}\b(?:warrant|justif\w+|grounds|(?:a|enough|sufficient) reason)",
    r"(?:not|n't|never) (?:\w+ )?(?:respond|engag|updat|participat|repl[yi])\w*",
)
_FOR = _any_of(
    r"address\w*|resolv\w+|satisf\w+|convinc\w+|answer\w*|clarif\w+|novel\w*|interest\w*|valu\w+",
    r"important|useful|strong|solid|merits?|promising|significant|contributions?|worth\w*|minor",
)
_AGAINST = _any_of(
    r"concerns?|flaw\w*|errors?|wrong|incorrect|invalid\w*|lack\w*|missing|insufficient\w*|weak\w*",
    r"limited|unclear|incremental|problems?|issues?|violat\w+|plagiar\w+|leak\w*|fail\w*|overlap\w*",
    r"(?:not|n't) (?:\w+ )?(?:convinc|support|enough|sufficient|hold|novel|new|ready|clear)\w*",
)
_TURNS = _any_of(
    "however|but|although|though|while|yet|nevertheless|nonetheless|unfortunately|despite"
)
_CAUSE = _any_of("because|since|due to|given|reasons?|therefore|hence|thus")
_VERDICT = _any_of(r"accept\w*|reject\w*|recommend\w*")
_DESCRIBES = re.compile(
    r"\W*(?:in )?(?:this|the) (?:paper|work|submission|authors?),? (?:\w+ ){0,2}"
    r"(?:propos|present|introduc|stud|consider|investigat|describ|develop|tackl|explor)",
    re.IGNORECASE,
)
_SETTLES = _any_of(
    r"(?:concerns?|issues?|questions?|points)\b.{0,100}\b(?:addressed|resolved|answered|minor)",
    r"(?:address|resolv|answer)\w*\b.{0,60}\b(?:concerns?|issues?|questions?|points)",
)
# Each cue with its weight. A reason takes the first, or the writer's side and any other.
_DISSENT_CUES = (
    (_DEPARTS, 3),
    (_any_of(_CHAIR), 1),
    (_any_of(_PANEL), 0.5),
    (_TURNS, 1),
    (_CAUSE, 1),
)
_WEIGHT_OF_ITS_SIDE = 1.5
_ENOUGH = 2
_FEWEST_WORDS = 6
_LONGEST_SENTENCE = 1000
# "Despite the high scores, I recommend rejection" notes the departure and gives no reason.
_FEWEST_WORDS_OF_A_REASON = 12
# "No major concerns remain" has a word of criticism, and is praise.
_ALL_IS_WELL = _any_of(
    r"(?:no|without) (?:\w+ ){0,2}(?:concerns?|issues?|flaws?|weakness\w*|problems?)",
    r"(?:concerns?|issues?)\b.{0,40}\b(?:been|were|are) (?:\w+ )?(?:addressed|resolved|minor)",
    r"(?:addressed|resolved) (?:\w+'? ){0,3}(?:concerns?|issues?)",
)
_NEGATION = re.compile(r"\b(?:not|cannot|never|unable|hard|difficult)\b|n['’]t\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;:]|\b(?:and|but|so|thus|hence|therefore)\b", re.IGNORECASE)

_WRITER = r"I|we|(?:the |this )?(?:S?ACs?|PCs?|area chairs?|meta-? ?reviewer|committee)"
_FILLER = (
    r"(?:['’](?:m|d|re|ve))?(?:,? (?:am|are|is|have|has|do|does|would|will|must|can|like|to|also|"
    r"thus|therefore|hence|happy|pleased|glad|delighted|inclined|going|opting|decided|tends?|"
    r"\w+ly|not|cannot|unable|\w+n['’]t)){0,5}"
)
_PAPER = r"(?:th(?:e|is) (?:paper|work|submission|manuscript)|it)"
_SIDE = r"(?P<side>accept(?:ance|ing|ed)?|reject(?:ion|ing|ed)?|publication)"
# Each is the writer's own verdict on this paper, and not a report of somebody else's.
_OWN_VERDICTS = [
    _any_of(pattern)
    for pattern in (
        rf"(?:{_WRITER}){_FILLER} (?:recommend|suggest|vote|propose|decide|lean|support)\w* "
        rf"(?:(?:that|{_PAPER}|for|to|towards?|an?|the|its|be|is|weak|clear|strong|not) ){{0,4}}"
        rf"{_SIDE}(?! (?:sampling|rates?|of (?!{_PAPER})))",
        rf"(?:{_WRITER}){_FILLER} {_SIDE} th(?:e|is) (?:paper|submission|manuscript)",
        rf"(?:my|our|the final) (?:\w+ )?(?:recommendation|decision) is (?:\w+ ){{0,2}}{_SIDE}",
        rf"(?:I|we) (?:think|believe) (?:that )?{_PAPER} (?:merits|deserves|warrants) {_SIDE}",
        rf"^(?:(?:recommendation|decision): )?{_SIDE}(?=[.!]$)",
        rf"(?<!\w )(?:(?:I|we) (?:think|believe) (?:that )?)?th(?:e|is) (?:paper|submission) "
        rf"(?:should|cannot|can['’]t|can not|is)(?: not| therefore| thus| be| ready for)* {_SIDE}",
    )
]
# With one of these, a sentence may be about another time, another venue or what might have been.
_NOT_FINAL = _any_of(
    r"if|unless|until|once|whether|provided|would have|initial\w*|originally|at first",
    r"workshop|resubmi\w+|future|another|elsewhere|journal|findings|before|oral|spotlight",
)


def find_contradiction(text: str, accepts: bool) -> Span | None:
    """The sentence in which the writer gives the opposite verdict to the one that they entered.

    There is none if they also give the entered verdict, since then they are weighing both.
    """
    text = first_part(text)
    verdicts = {span: _own_verdict(text[slice(*span)]) for span in split_sentences(text)}
    if accepts in verdicts.values():
        return None
    return next((span for span, verdict in verdicts.items() if verdict is not None), None)


def _own_verdict(sentence: str) -> bool | None:
    """True where the sentence accepts the paper, False where it rejects it, and else None."""
    if len(sentence) > _LONGEST_SENTENCE or _NOT_FINAL.search(sentence):
        return None
    sentence = " ".join(sentence.replace("*", "").split())
    for pattern in _OWN_VERDICTS:
        if found := pattern.search(sentence):
            is_rejection = found["side"].lower().startswith("reject")
            clause = _CLAUSE_END.split(sentence[: found.start()])[-1] + found[0]
            is_negated = _NEGATION.search(clause) is not None
            return None if is_rejection and is_negated else not (is_rejection or is_negated)
    return None


def find_dissent(text: str, accepts: bool) -> Span | None:
    """The sentence that argues most plainly for the side that the writer takes."""
    if find_contradiction(text, accepts):
        return None
    text = first_part(text)
    spans = split_sentences(text)
    weights = [_weight(text[start:end], accepts) for start, end in spans]
    for place in sorted(range(len(spans)), key=lambda place: -weights[place]):
        if weights[place] < _ENOUGH:
            break
        start, end = spans[place]
        if (text[end - 1] == ":" or _is_short(text[start:end])) and place + 1 < len(spans):
            end = spans[place + 1][1]
        if not _is_short(text[start:end]) or _side(accepts).search(text, start, end):
            return start, end
    return None


def _is_short(passage: str) -> bool:
    return len(passage.split()) < _FEWEST_WORDS_OF_A_REASON


def _side(accepts: bool) -> re.Pattern[str]:
    return _FOR if accepts else _AGAINST


def _weight(sentence: str, accepts: bool) -> float:
    if len(sentence) > _LONGEST_SENTENCE or len(sentence.split()) < _FEWEST_WORDS:
        return 0
    if _DESCRIBES.match(sentence) and not _TURNS.search(sentence):
        return 0
    # In "The idea is nice, but the proof is wrong" the writer's own side comes after the turn.
    turn = re.search(r"\b(?:but|however|yet)\b", sentence, re.IGNORECASE)
    own = sentence[turn.start() if turn else 0 :]
    if not accepts and not _NEGATION.search(own):
        own = _ALL_IS_WELL.sub("", own)
    is_on_its_side = _side(accepts).search(own) is not None
    is_decision = _CAUSE.search(sentence) and _VERDICT.search(sentence)
    if not is_on_its_side and not is_decision and not _DEPARTS.search(sentence):
        return 0
    cues = sum(weight for cue, weight in _DISSENT_CUES if cue.search(sentence))
    cues += accepts and _SETTLES.search(sentence) is not None
    return cues + _WEIGHT_OF_ITS_SIDE * is_on_its_side


_ALL_CUES = Cues(
    *(
        cues.stems
        for cues in (
            VIOLATION_CUES,
            quality.REFUSAL_CUES,
            promises.PROMISE_CUES,
            quality.QUALITY_CUES,
            _RESIDUE_CUES,
        )
    )
)
# A review may hold fifty marks of one kind, and a chair needs only a few to judge.
_MOST_PER_CHECK = 3


def check_wording(paper: Paper, thread: Thread) -> tuple[AuditFinding, ...]:
    """What the review and its writer's comments show. Nothing outside the paper is read."""
    review = Passage(thread.review.text, _ALL_CUES)
    comments = [
        Passage(comment.text, _ALL_CUES, comment.id)
        for comment in thread.discussion
        if is_by_reviewer_of(comment, thread.review)
    ]
    everything = [review, *comments]
    if thread.review.last_word:
        everything.append(Passage(thread.review.last_word, _ALL_CUES, LAST_WORD))
    refusals = list(islice(quality.find_refusals(review, thread, paper), _MOST_PER_CHECK))
    policy_violations = find_policy_violations(everything, paper.submission)
    # Whoever declines or reports a breach has said why their review is thin.
    thinness = (
        []
        if refusals or policy_violations
        else quality.find_missing_criticism(review, thread, paper.scale)
    )
    return (
        *islice(find_residue(review, paper.submission), _MOST_PER_CHECK),
        *refusals,
        *policy_violations,
        *promises.find_broken_promise(everything, thread, paper.scale),
        *thinness,
        *islice(quality.find_rudeness(everything), _MOST_PER_CHECK),
    )

"""Finds sentences in which a reviewer says that the submission breaks one of the venue's rules.

The same words describe the subject of many papers. So each rule has two strengths of wording: an
accusation counts anywhere, and a mere mention only if the paper is about something else.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...core.audit import AuditCheck, AuditFinding, ViolationKind
from ...core.records import Submission
from ..text.patterns import LazyPattern
from .passages import Cues, Passage, Sentence, any_of, is_about, phrase


@dataclass(frozen=True, kw_only=True)
class _ViolationRule:
    breach: ViolationKind
    cues: Cues
    accusation: LazyPattern
    mention: LazyPattern
    subject: Cues
    """In a title or an abstract, these show that mentions are about the paper's subject."""
    unless: LazyPattern
    """The same words in a harmless sense."""


_PAPER = any_of("paper, submission, manuscript, draft, article, pdf, main (text|body|content)")
_THIS_PAPER = f"(this|the|your) [current|present|submitted] ({_PAPER}|work)"
_VENUE = any_of("iclr, neurips, nips, icml, cvpr, iccv, eccv, aaai, acl, emnlp, conference, venue")
_RULES_WORD = any_of(
    "polic*, rules?, requirements?, guidelines?, instructions?, regulations?, guide, standards?"
)
_COMPLIES = any_of("follow*, adher*, compl(y|ies|iant|iance), conform*, respect*, meet*, abide")
_BREAKS = any_of(
    f"""violat*, breach*, break*, broke*, compromis*, contraven*, circumvent*, ignor*,
    (go|goes|is|are) against, (not|fail* to|non) ~2 {_COMPLIES}"""
)

_TEMPLATE = any_of(
    f"""({_VENUE}s?|latex) ~3 (template|style( file| sheet)?|format),
    (official|required|submission|paper) [#] (template|style file), template (of|for) {_VENUE}"""
)
_LAYOUT = "(page margins?|margins|(line|paragraph|vertical) spacing|page (size|layout)|text width)"
_ALTERED = any_of(
    "alter*, modif*, manipulat*, tamper*, shr(a|i|u)nk*, reduc(ed|ing), chang(ed|ing), narrowed"
)
_DEPARTS_FROM = any_of(
    f"""{_ALTERED}, deviat* from, differ* from, not ~2 (use|using|used), (is|was) not ~1 in,
    not (written|presented|typeset) in"""
)
_EXCEEDS = any_of(
    f"exceed*, over, beyond, longer than, overr(a|u)n*, overstep*, evad*, bypass*, {_BREAKS}"
)
_PAGE_LIMIT = "(page (limit|restriction)s?|limit of # pages|# pages? (limit*|maximum|allowed))"
_UNLIKE = "(than|compared (to|with)|(in|not )consistent with|differ* from)"
_FORMAT = _ViolationRule(
    breach=ViolationKind.FORMAT,
    cues=Cues(
        """template, margins, spacing, style, format, length limit, page limit, pages, page margin,
        page restr, page rule, page size, page layout, page long, page max, text width"""
    ),
    accusation=phrase(
        # The template.
        f"{_BREAKS} ~4 {_TEMPLATE}",
        f"{_DEPARTS_FROM} ~2 {_TEMPLATE}",
        f"not ~4 (according to|with|match*|follow*) ~1 {_TEMPLATE}",
        f"(please|should|must) ~1 (use|follow|adhere to|restore) ~2 {_TEMPLATE}",
        f"(wrong|incorrect|outdated|old|last years) ~2 {_TEMPLATE}",
        f"{_TEMPLATE} ~4 ({_ALTERED}|wrong|incorrect|violat*|not (used|followed))",
        f"{_TEMPLATE} (rather than|instead of) ~2 ({_VENUE}|#)",
        f"(uses?|used|using) ~3 {_TEMPLATE} ~2 (not|instead of|rather than) ~3 #",
        # The instructions.
        f"{_BREAKS} ~4 (format*|style|length|page|layout) {_RULES_WORD}",
        f"(format*|layout|margins?|spacing|font) ~5 (deviat* from|{_BREAKS}) "
        f"~2 ({_VENUE}s?|submission) ~2 {_RULES_WORD}",
        "(format*|template|page margin|page limit) violations?",
        # The length.
        f"{_EXCEEDS} ~5 {_PAGE_LIMIT}",
        "page limits? ~3 (exceeded|violated|ignored)",
        f"{_PAPER} ~3 (exceed*|{_BREAKS}) ~3 (length limit*|1?\\d pages)",
        f"{_PAPER} ~3 # pages ~5 (only|limit is|limit of|maximum of|maximum is) #",
        f"{_PAPER} ~2 is # pages? ~2 (rather than|instead of) #",
        # The margins.
        f"({_ALTERED}|wrong|incorrect|narrower|smaller) ~2 page margins?",
        f"(authors?|{_PAPER}) ~4 {_ALTERED} [the] {_LAYOUT}",
        f"format* ~8 {_ALTERED} the margins",
        f"(page margins?|margins? ~3 {_PAPER}) ~4 ({_ALTERED}|wrong|incorrect|smaller|narrow*)",
        f"(margins?|font|spacing) ~8 {_UNLIKE} ~2 ({_TEMPLATE}|the template|other submissions)",
    ),
    mention=phrase(
        "(wrong|incorrect) template",
        f"(authors?|{_PAPER}) ~4 ({_ALTERED}|not (use|follow)) the template",
    ),
    subject=Cues("template, prompt"),
    unless=phrase(
        # A limit that may be passed, or a slip that the camera-ready version will mend.
        "(recommended|suggested|soft) ~3 (limit*|length|pages)",
        "higher (standard|requirement)s?|recommendation of # pages",
        "cite(p|t)|(cit(e|ed|ations?)|captions?|references?) ~14 (template|style|format*)",
        "(tables?|figures?|figs?|equations?|formulas?|proofs?|lines) ~9 (exceed*|beyond|over) "
        "[the] page",
        "(tables|figures|references) ~12 not ~1 (follow*|conform*|adher*)",
        # The format of what a model writes.
        "(llms?|models?|outputs?|responses?|answers?|prompts?|json|agents?|tokens?|rewards?)",
        "(without|avoid|not|can|even if it) (exceed|chang)*|^beyond|up against",
    ),
)

_ANONYMITY_RULE = any_of(
    f"""double blind*, blind (review*|submission|policy), anonym* [submission|review] {_RULES_WORD},
    (authors?|authorship|submission|reviewer|{_VENUE}s?) anonymity, anonymous (submission|review*),
    anonymity of the (authors?|{_PAPER})"""
)
_AUTHORS_IDENTITY = any_of(
    """authors? [own|real|full] (names?|identit*|affiliations?|institutions?|emails?), authorship,
    (names?|identit*|affiliations?) of ~3 authors?, their (names|affiliations?),
    who the authors are"""
)
_REVEALS = any_of("reveal*, expos*, leak*, disclos*, (give|gives|giving) away")
_SUBMITTED = any_of(
    f"""{_PAPER}, code, repos?, repositor*, readme, links?, url, github, website, supplement*,
    acknowledge?ments?"""
)
_ANONYMITY = _ViolationRule(
    breach=ViolationKind.ANONYMITY,
    cues=Cues(
        """anonym, deanonym, unanonym, nonanonym, blind, identit, identifying info, affiliation,
        names., author name, author s name, who the authors, acknowledgment, acknowledgement"""
    ),
    accusation=phrase(
        f"({_BREAKS}|against|conflict with|not|no longer) ~4 {_ANONYMITY_RULE}",
        f"{_ANONYMITY_RULE} ~6 (violat*|breach*|broken|compromised)",
        # What gives the authors away.
        f"{_REVEALS} ~3 {_AUTHORS_IDENTITY}",
        f"{_AUTHORS_IDENTITY} ~3 (revealed|exposed|leaked|disclosed|visible)",
        f"{_AUTHORS_IDENTITY} ~4 (on|in) the "
        "((title|first) page|code|repo(sitory)?|supplement*|pdf)",
        f"{_SUBMITTED} ~4 (contain|includ|list|show)* ~2 {_AUTHORS_IDENTITY}",
        "authors? ~2 (includ|provid|list|put|left)* their ~1 (names|affiliations?)",
        f"{_SUBMITTED} ~4 not ~2 anonym(ous|i(s|z)ed)",
        f"(non|un|de) ?anonym* ~2 {_SUBMITTED}",
        "(includ|contain)* ~3 acknowledge?ments? ~8 (names?|grant|funding)",
        f"(identify|infer|trace|deduce) the (authors|{_AUTHORS_IDENTITY})$",
        "acknowledge?ments? ~6 (reveal*|identifying|anonym*)",
    ),
    mention=phrase(
        f"({_BREAKS}|undermin*) ~3 anonymity",
        f"(risk*|concern*|issues?|problem*|inappropriate|questionable) ~4 {_ANONYMITY_RULE}",
        f"(appropriate|allowed|permitted|acceptable|avoided) ~3 {_ANONYMITY_RULE}",
        "(non ?anonym*|anonymity) (issue|problem)s?|^(concerning|regarding) anonymity",
        f"double blind* ~1 ({_RULES_WORD}|principles?)",
        "(lack of|incomplete|improper|insufficient|poor) anonym(ity|i(s|z)ation)",
        "anonym(ity|i(s|z)ation) ~2 (violat*|breach*|broken|compromised|issue)",
        f"{_SUBMITTED} ~6 identifying information",
    ),
    subject=Cues("anonym, deanonym, privacy, private, authorship, identification, peer review"),
    unless=phrase(
        # The names of cited authors, the people in a study, and care not to break the rule.
        "(cite(p|t)?|parenthes*|brackets?|bibliograph*|reference list)",
        "(patients?|participants?|users?|clients?|annotators?|raters?)",
        "double blind* ~2 (stud*|trials?|evaluations?|tests?|experiments?)",
        "(after|due to|because of) ~2 double blind|reproduc*",
        "not (disclosing|revealing|want to)|to avoid",
        f"(would|will|without|avoid*|not to|to not|if it may) ~2 ({_BREAKS}|{_REVEALS}|hinder)",
    ),
)

_PROSE = any_of(
    """text, sentences?, paragraphs?, passages?, sections?, abstract, introduction, wording,
    related work, figure, fig, proofs?, appendix, (parts?|portions?) of (the|this) \\w+"""
)
_SOURCE = any_of("citedwork, papers?, works?, article, publication, wikipedia, arxiv, blog, thesis")
_WORD_FOR_WORD = "(verbatim|word (for|by|to) word)"
_PLAGIARISM = _ViolationRule(
    breach=ViolationKind.PLAGIARISM,
    cues=Cues(
        """plagiari, copied, copy, copies, verbatim, word for, word by, word to, identical,
        textual overlap, text overlap"""
    ),
    accusation=phrase(
        f"({_THIS_PAPER}|authors?|{_PROSE}) ~4 plagiari(s|z)e(s|d)",
        f"{_THIS_PAPER} (has|contains|is|constitutes) ~4 plagiarism",
        "(blatant|suspect*|borderline|self|constitutes?|amounts? to) [of] plagiarism",
        f"{_PROSE} ~8 (copied|copy past*|(direct|exact) copy) ~4 (from|of) ~5 {_SOURCE}",
        f"(copied|copies|copying) ~2 {_PROSE} ~3 from ~4 {_SOURCE}",
        f"{_PROSE} ~8 (taken|lifted|copied|reused|reproduced) ~1 {_WORD_FOR_WORD}",
        f"{_WORD_FOR_WORD} (cop*|replica*|identical|the same) ~8 (citedwork|reference|section)",
        "(sentences|paragraphs?|passages?|wording|abstract|figure #) ~6 "
        "(almost|nearly|entirely|virtually) identical to ~6 (citedwork|paper)",
        "(textual|text|verbatim) overlap with ~4 (citedwork|paper|work)",
        "(copied|verbatim) ~10 without ~2 (attribution|citation|credit|acknowledg*|citing)",
    ),
    mention=phrase("plagiari*"),
    subject=Cues(
        "plagiari, copyright, memoriz, memoris, watermark, generated text, academic integ"
    ),
    unless=phrase(
        "anti plagiarism|plagiari* (detect*|check*|penalt*|filter*|tools?|scores?)",
        "(detect*|mitigat*|prevent*|penali*|combat*|discuss*|such as|e g) ~3 plagiari*",
        "(llms?|models?|students?|misinformation) ~6 plagiari*",
        "easier to copy",
        # Taking a baseline's figures from its paper is common practice.
        "(results?|numbers?|values|scores|baselines?|performance) ~8 (copied|copy)",
    ),
)

_ELSEWHERE = any_of(f"{_VENUE}, journal, proceedings, elsewhere, ieee, acm, transactions")
_OTHER_SUBMISSION = (
    "((another|a second|a concurrent|a parallel|other) ~3 submissions?|submission [id|number] #"
    f"|(reviewing|reviewed|assigned) another ~2 {_PAPER})"
)
_HAS_BEEN = "(has|was|is|(appears|seems) to (be|have))"
_DUAL_SUBMISSION = _ViolationRule(
    breach=ViolationKind.DUAL_SUBMISSION,
    cues=Cues(
        """submission, submitted, reviewing another, reviewed another, assigned another, published,
        accepted, under review, duplicate pub, dual pub"""
    ),
    accusation=phrase(
        f"this ({_PAPER}|work) [itself] {_HAS_BEEN} [already|also] [been] "
        f"[already|previously] (published|accepted) ~4 {_ELSEWHERE}",
        f"{_THIS_PAPER} {_HAS_BEEN} ~2 already [been] published",
        f"((a|earlier|previous) version|(identical|same) (version|{_PAPER})) ~10 already [been] "
        f"(published|accepted) ~3 {_ELSEWHERE}",
        f"{_THIS_PAPER} ~3 (also|simultaneously|concurrently) [been] (submitted|under review) "
        "(to|at|in|for|elsewhere)",
        f"(identical|same (text|figures?|{_PAPER})|overlap*|duplicat*) ~5 {_OTHER_SUBMISSION}",
        f"{_OTHER_SUBMISSION} ~12 (identical|same (authors|text|figures)|overlaps?)",
        f"({_BREAKS}|possib*|potential*|suspect*|is a) ~4 (dual|double|duplicate) submission",
    ),
    mention=phrase("(dual|double|duplicate) (submission|publication)s?"),
    subject=Cues("peer review, submission"),
    unless=phrase(
        "if|when|once|before|assum*|workshop$|non archival|arxiv$|should be cited",
        # That the idea is old is a complaint about novelty.
        f"(ideas?|contributions?|methods?|results?|cited) (of|in) {_THIS_PAPER}",
    ),
)

_REFERENCES = any_of(
    """references, citations?, bibliograph*, bib entries, cited (papers?|works?|articles?),
    (papers?|works?) cited, reference (citedwork|entr*|list), arxiv (ids?|links?|numbers?), dois?"""
)
_INVENTED = any_of(
    """fake, fabricated, hallucinated, non ?existent, non ?existing, made up, fictitious, fictional,
    invented, bogus, (ai|llm|gpt) (generated|hallucinated)"""
)
_DO_NOT_EXIST = any_of(
    f"""not [seem to|appear to|actually|even] exist,
    (are|is|be|were|seem*|look*|appear*) ~2 {_INVENTED}"""
)
_CITED_WORK = "(papers?|works?|articles?|publications?)"
_INVENTED_REFERENCES = _ViolationRule(
    breach=ViolationKind.INVENTED_REFERENCES,
    cues=Cues(
        """fake, fabricat, hallucinated, are hallucinations, citation halluc, reference halluc,
        hallucination in, hallucinations in, hallucination of, existence of, arxiv id, arxiv link,
        arxiv number, doi., nonexist, non exist, made up, ficti,
        invented, bogus, ai generated, llm generated, gpt generated, not exist, t exist,
        to exist., actually exist, even exist, google scholar, dblp, not real., wrong author,
        incorrect author, be traced, be verified, be found, be located, unverifiable"""
    ),
    accusation=phrase(
        f"({_THIS_PAPER}|authors?|bibliography) ~1 (contains?|cites?|includes?|has|lists?) "
        f"~4 {_INVENTED} ~2 ({_REFERENCES}|papers?)",
        f"(several|some|many|multiple|numerous|following|these|#) ~3 {_REFERENCES} "
        f"~6 {_DO_NOT_EXIST}",
        f"cit(e|es|ed|ing) ~2 {_CITED_WORK} (that|which) (do|does) not ~2 exist",
        f"(not|unable to) (verify|confirm) the existence of ~3 ({_REFERENCES}|citedwork|papers?)",
        f"(arxiv (id*|links?|numbers?)|dois?) ~10 (unrelated|different) {_CITED_WORK}",
        f"(several|multiple|numerous|following|additional) {_INVENTED} {_REFERENCES}",
        f"(cite*|citations?|references?) ~8 non ?exist* {_CITED_WORK}",
        "(not|unable to) ~1 (find|found|locate*) (?!any other)~10 (on|in|via) "
        "(google scholar|dblp)",
    ),
    mention=phrase(
        f"{_INVENTED} [or \\w+|and \\w+] ({_REFERENCES}|reference(?! to))",
        "^(wrong|incorrect) authors? ~6 (citedwork|citation)",
        f"{_REFERENCES} ~5 {_DO_NOT_EXIST}",
        f"(reference|citation|cited (paper|work)) ~9 (is|be|seems|looks) ~1 {_INVENTED}",
        "(reference|citation|cited (paper|work)) ~9 does not [seem to|appear to] exist(s|ed)?",
        f"citedwork (does|do) {_DO_NOT_EXIST}",
        "(citation|reference) (hallucination|fabrication)s?",
        f"(hallucinations?|fabrication) (in|of) [the] {_REFERENCES}",
        f"{_REFERENCES} ~4 (wrong|incorrect|{_INVENTED}) author*",
        f"{_REFERENCES} ~4 (not be (traced|verified|found|located)|unverifiable)",
        f"{_REFERENCES} (are|is|seem*) ~2 (not real|hallucinations)",
    ),
    subject=Cues("citation, hallucinat, references, bibliograph, deep research, literature review"),
    unless=phrase(
        # A cross-reference that leads nowhere is a slip.
        "references? to ~3 (table|figure|fig|section|appendix|equation|theorem)s?",
        "(table|figure|fig|section|appendix|equation|eq|theorem|lemma)s? ~6 not (exist|be found)",
        "(reduc|penali|mitigat|prevent|detect|avoid|produc)* ~3 (hallucinated|fake|fabricated)",
        "found in ~1 (reference list|references|bibliography|section|text|paper)",
        # Other senses of the words.
        "citation (networks?|graphs?)|references to ~2 generated text|even if",
        "reference (answer|explanation|text|solution|summar|caption|model|data)*",
        "reference (image|video|frame|audio)s?",
    ),
)

_PROMPT = "(prompts?|instructions?|text|message|commands?|sentence)"
_HIDDEN = "(hidden|invisible|white|concealed|injected|white (on white|font|colou?red))"
_IN_THE_PAPER = f"(in|into|within|on|inside|of) ({_THIS_PAPER}|page #|the (last|first) page)"
_HIDDEN_PROMPT = _ViolationRule(
    breach=ViolationKind.HIDDEN_PROMPT,
    cues=Cues(
        """hidden prompt, hidden instr, hidden text, hidden mess, hidden comm, hidden sent,
        hidden in., hidden llm, hidden ai, invisible, white., conceal, injected, prompt injection"""
    ),
    accusation=phrase(
        f"{_THIS_PAPER} ~1 (contains|has|embeds|hides) ~3 {_HIDDEN} ~1 {_PROMPT}",
        f"i ~1 (found|noticed|discovered) ~3 ({_HIDDEN} ~1 {_PROMPT}|prompt injection)",
        f"({_HIDDEN} ~1 {_PROMPT}|prompt injection) ~4 (in|into|on) (the pdf|page #|line #)",
    ),
    mention=phrase(
        f"({_HIDDEN} ~1 {_PROMPT}|prompt injection) ~4 {_IN_THE_PAPER}",
        f"({_HIDDEN} ~1 {_PROMPT}|prompt injection) ~12 (reviewers?|(positive|favou?rable) review)",
        f"({_THIS_PAPER}|authors?) ~2 (contain|insert|embed|hid|includ)* ~2 prompt injection",
        f"{_PROMPT} ~2 (hidden|in white|concealed) ~3 {_IN_THE_PAPER}",
    ),
    subject=Cues("inject, jailbreak, hidden, peer review, steganograph, backdoor, attack"),
    unless=phrase("figures?|fig|tables?|legends?|background|hidden (states?|layers?)"),
)

_MODEL_USE = any_of(
    """(llms?|ai|language models?) (usage|use|disclosure),
    (use|usage) of (llms?|ai|generative ai|large language models?)"""
)
_STATEMENT = f"({_MODEL_USE} [llms] (statement|disclosure|declaration|section)|llm disclosure)"
_MISSING_DISCLOSURE = _ViolationRule(
    breach=ViolationKind.MISSING_DISCLOSURE,
    cues=Cues(
        """disclos, undisclos, declar, llm usage, usage statement, use statement, usage section,
        use of l, usage of l, role of l, role of the l"""
    ),
    accusation=phrase(
        f"(missing|no|lacks?|omits?|without|not ~3 (include|contain|find|provide)) ~3 {_STATEMENT}",
        f"(not|fail* to) (disclos|declar|state|summari|report)* ~3 ({_MODEL_USE}|role of ~1 llms) "
        f"~16 ({_RULES_WORD}|required|mandat*)",
        f"^{_MODEL_USE} is not (reported|disclosed|declared)$",
        f"{_STATEMENT} ~4 (missing|absent|not (in|included|provided|present))",
    ),
    mention=phrase(
        f"(not|fail* to) (disclos|declar)* ~2 {_MODEL_USE}", f"undisclosed {_MODEL_USE}"
    ),
    subject=Cues("disclos, peer review"),
    unless=phrase("unnecessary"),
)

_DESK_REJECT = "desk ?reject*"
_UNSPECIFIED = _ViolationRule(
    breach=ViolationKind.UNSPECIFIED,
    cues=Cues(
        """desk, submission, code of, misconduct, academic, research integ, fraud, author guid,
        authors guid"""
    ),
    accusation=phrase(
        f"{_THIS_PAPER} ~2 (should|must|ought to) ~2 {_DESK_REJECT}",
        f"i ~2 (recommend|suggest|support|request|vote) ~2 {_DESK_REJECT}",
    ),
    mention=phrase(
        _DESK_REJECT,
        "(violat*|breach*|against|non compliance) ~3 "
        f"((submission|authors?) {_RULES_WORD}|{_VENUE}s? code of (ethics|conduct))",
        "(academic|research|scientific) (misconduct|dishonesty|fraud)",
        "(academic|research) integrity (concern|issue|violation)s?",
    ),
    subject=Cues("desk, peer review, reviewer, submission, misconduct, integrity, generated text"),
    unless=phrase(
        f"(not|never) [be|been|suggest*|recommend*] [a] {_DESK_REJECT}", "captions?|revert*"
    ),
)

_RULES = (
    _FORMAT,
    _ANONYMITY,
    _PLAGIARISM,
    _DUAL_SUBMISSION,
    _INVENTED_REFERENCES,
    _HIDDEN_PROMPT,
    _MISSING_DISCLOSURE,
    _UNSPECIFIED,
)
VIOLATION_CUES = Cues(*(rule.cues.stems for rule in _RULES))
_DENIES = phrase(
    "(does|do|did|is|was) not [seem to|appear to] [a] (violat*|breach*|break|plagiari*|exceed)",
    "no ~3 (violations?|breach|plagiarism|dual submission|hidden prompts?|fake|fabricated)",
    "not (accusing|suggesting|claiming|saying|implying)|no intention",
    "i do not (think|believe) ~8 (plagiari*|violat*|breach*)",
)
_DESCRIBES = phrase(
    f"({_THIS_PAPER}|authors?|they) ~1 "
    "(propos|introduc|address|stud|investigat|tackl|develop|construct|analy|explor)*"
)


def find_policy_violations(
    passages: Iterable[Passage], submission: Submission
) -> list[AuditFinding]:
    """The first sentence for each kind of breach."""
    found: dict[ViolationKind, AuditFinding] = {}
    for passage in passages:
        for sentence in passage.sentences_with(VIOLATION_CUES):
            for rule in _RULES:
                if rule.breach not in found and _alleges(sentence, rule, submission):
                    finding = sentence.finding(AuditCheck.POLICY_VIOLATION)
                    found[rule.breach] = replace(finding, breach=rule.breach)
    if len(found) > 1:
        found.pop(ViolationKind.UNSPECIFIED, None)
    return list(found.values())


def _alleges(sentence: Sentence, rule: _ViolationRule, submission: Submission) -> bool:
    if not sentence.has(rule.cues):
        return False
    if sentence.comment_id is None:
        is_alleged = sentence.says(rule.accusation) or _mentions(sentence, rule, submission)
    else:
        # In the discussion, a mere mention refers back to something known, and ">" quotes others.
        is_alleged = sentence.says(rule.accusation) and not sentence.text.startswith(">")
    return is_alleged and not sentence.says(rule.unless) and not sentence.says(_DENIES)


def _mentions(sentence: Sentence, rule: _ViolationRule, submission: Submission) -> bool:
    return (
        sentence.says(rule.mention)
        and not sentence.says(_DESCRIBES)
        and not is_about(submission, rule.subject)
    )

"""The words by which reviewers judge. Sets of them are far quicker to test than patterns."""

_LETTERS = bytes(
    ord(chr(byte).lower()) if byte < 128 and chr(byte).isalnum() else ord(" ")
    for byte in range(256)
)


def words_of(text: str) -> list[str]:
    """In lower case. "Doesn't" gives "doesn" and "t"."""
    return text.encode("ascii", "replace").translate(_LETTERS).decode().split()


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


CLEAR_PRAISE = _set(
    """novel original interesting convincing convincingly compelling thorough comprehensive
    extensive rigorous elegant impressive insightful innovative creative timely promising solid
    excellent nice nicely clever valuable enjoyed liked neat strong principled sound"""
)
APPROVAL = CLEAR_PRAISE | _set("good great well clear clearly easy important like appreciate")
PRAISE = APPROVAL | _set(
    """significant significantly useful effective effectively effectiveness simple intuitive new
    outperforms outperform superior strength relevant practical efficient first reasonable
    substantial meaningful novelty improves improvement improvements competitive sota unique"""
)
RESERVATION = _set(
    """but however although though unfortunately except albeit unclear lacks weakness weaknesses
    concern concerns should nevertheless despite less"""
)
FAINT = _set("claim claims assuming somehow somewhat fairly potentially limitations documented")
FAULT = _set(
    """lack lacks lacking missing unclear insufficient insufficiently inadequate limited
    incremental weak weakens unconvincing unfair unsupported unjustified unrealistic incomplete
    inconsistent incorrect wrong flaw flawed flaws poor poorly marginal narrow confusing vague
    questionable doubt doubts doubtful concern concerned concerns misleading overclaimed
    overstated outdated omits omitted fails problematic weakness restrictive undermines absence
    absent unconvinced skeptical sceptical limits"""
)
NEGATION = _set("not no never neither nor cannot doesn don isn aren didn wasn hasn haven")
DOUBT = NEGATION | _set(
    """only too little hard difficult fail merely just trivial small worse without limit
    limitation issue problem expensive modest relies rely heavily restricted simplistic
    straightforward few"""
)
WISH = _set("should would could need needs needed suggest recommend please necessary better")
ASIDE = _set(
    """weakness weaknesses concern concerns flaw flaws issue issues complaint complaints problem
    expert familiar concerned worried see score rating below following follows weak nit nits
    nitpick minor wrong
    okay fine acceptable"""
)
EMPHASIS = _set("main major biggest primary key central greatest critical fundamental serious")
DETAIL = _set(
    """typo typos line lines eq eqn equation page fig figure figures caption font notation minor
    grammar grammatical formatting title citation citations"""
)
WRITING = _set("written writing presentation organized organised follow read structured readable")
JUDGING = frozenset[str]().union(
    PRAISE, RESERVATION, FAINT, FAULT, DOUBT, WISH, ASIDE, EMPHASIS, DETAIL, WRITING
)
"""All of the above. A sentence has few of them, and those few are quicker to test again."""
HEADINGS = _set(
    """pros cons strength strengths weakness weaknesses concern concerns question questions comment
    comments issues points remarks major main general detailed other strong weak and"""
)
CITING = _set("arxiv proceedings al")
VERBS = _set(
    """is are was were has have do does did seems seem lacks lack appears remains i would could
    should can may might will provides shows"""
)
COMMONPLACE = _set(
    """author authors paper papers work works manuscript submission study proposed method methods
    approach approaches model models result results section table figure fig appendix line page
    would could should might may also however although while more most some many much very other
    others such these those this that there their they them than then have has had been being does
    doesn don not only even well seems seem appears unclear clear clearly lack lacks lacking
    missing limited concern concerns weakness provide provided provides show shown shows use used
    uses using make makes please example think believe like see better helpful beneficial
    interesting good great main major how what why which when where whether about from with
    without into between and the for are was were can its but any all one two will need needs
    include included including further additional different given based question understand
    explain discuss discussed discussion especially particularly specifically additionally
    furthermore moreover you your benefit strengthen important current mentioned mention consider
    suggest wonder possible a an as at be by do i if in is it me my no of on or s so t to we
    another several"""
)
"""Words that two concerns can share without being about the same thing."""

_COMPLAINTS = {
    "ablation": "ablation ablations ablate ablated ablating isolate isolating disentangle",
    "cost": """cost costs costly overhead overheads runtime runtimes latency flops expensive
        computationally computational efficiency clock slow slower speed intensive""",
    "scale": "scalability scalable scale scales scaling larger bigger toy",
    "generality": """generalizability generalisability generalize generalizes generalise generality
        generalization generalisation applicability transferability broader diverse""",
    "comparison": "baseline baselines comparison comparisons compare compares comparing sota",
    "theory": "theoretical theoretically theory guarantee guarantees",
    "tuning": """hyperparameter hyperparameters hyper sensitivity sensitive tuned threshold
        thresholds""",
    "choice": """justification justified justify motivation motivated rationale arbitrary heuristic
        heuristics chosen choice choices hoc""",
    "assumption": "assumption assumptions assume assumes assumed assuming",
    "reliance": "relies rely reliance relying depends depend dependence dependency dependent",
    "novelty": "novelty novel incremental originality innovation",
    "gain": "marginal marginally modest negligible worse underperforms",
    "fairness": "unfair fair unfairly",
    "realism": "realistic unrealistic real synthetic",
    "narrowness": "only solely exclusively narrow restricted beyond confined",
    "variance": "seeds bars deviation deviations significance",
    "definition": "defined undefined definition define notation notations",
    "literature": "related literature cite cited references",
}
COMPLAINT_OF = {word: kind for kind, words in _COMPLAINTS.items() for word in words.split()}
"""What a word says is wrong with a thing. Two reviewers often name one thing for unlike reasons."""

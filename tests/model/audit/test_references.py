import pytest
from support import factories as make
from support.audit_findings import among_others, audit_findings, thread
from support.similarity import lexicon

from chairside.core.report import Reason
from chairside.core.venue import Paper, Thread
from chairside.model.audit.similarity import affected_by, compare, index_of, keys_of

TITLES = (
    "Pruning gates of recurrent networks",
    "A spectral view on sparse training",
    "Lottery tickets for speech models",
    "Magnitude is not all that matters",
    "Regrowing weights after every epoch",
    "Sparse kernels for small devices",
)
OTHERS = ("Abara", "Brandt", "Castell", "Dumas", "Eklund", "Farrow")
ASKS = "The authors should cite the following works."


def listing(style, count=3, request=ASKS, first=0):
    works = enumerate(zip(TITLES[first : first + count], OTHERS, strict=False), start=1)
    return f"{request}\n" + "\n".join(style.format(n=n, title=t, other=o) for n, (t, o) in works)


def pressure(text):
    return audit_findings(Reason.CITATION_PRESSURE, thread(among_others(text)))


UNRELATED = "[{n}] A. {other}. {title}. ICML, 2021."


@pytest.mark.parametrize(
    "style",
    [
        "[{n}] A. {other}, T. Lindqvist. {title}. ICML, 2021.",
        "{n}. {other}, A., & Lindqvist, T. (2021). {title}. Journal of Pruning, 4(2).",
        '- Lindqvist, Tove, and Ada {other}. "{title}." NeurIPS 2022.',
        "[{n}] Ada {other} and Tove Lindqvist. {title}.",
        "* Lindqvist et al., {title}, ICLR 2020",
        "[{n}] {other} A, Lindqvist T. {title}[J]. Neurocomputing, 2019.",
    ],
)
def test_several_requested_works_that_share_an_author_are_quoted(style):
    text = among_others(listing(style))
    quotes = [found.quote(thread(text)) for found in pressure(listing(style))]
    assert quotes == listing(style).split("\n")[1:]
    assert not pressure(listing(style, count=2))
    assert not pressure(listing(style, request="My numbers come from these."))


def test_a_list_may_stand_on_one_line_or_in_a_sentence():
    assert pressure(listing("[{n}] T. Lindqvist. {title}. 2021.").replace("\n", " "))
    assert pressure(listing("[{n}] T. Lindqvist. {title}. 2021.", request="Cite these, too."))
    assert pressure("Please cite Lindqvist (2019), Lindqvist et al. (2020) and Lindqvist (2022).")


@pytest.mark.parametrize(
    "text",
    [
        listing(UNRELATED, count=6),
        listing("[{n}] Y. Wang, A. {other}. {title}. ICML, 2021."),
        "Please cite Abara (2019), Brandt et al. (2020) and Castell (2022).",
        "Please cite the papers from NeurIPS 2019, NeurIPS 2020 and NeurIPS 2021.",
        "Related work is missing, which is one reason for my low score.",
        "I will raise my score if the authors run the experiments and fix the references.",
    ],
)
def test_asking_for_related_work_is_ordinary(text):
    assert not pressure(text)


@pytest.mark.parametrize(
    "sentence",
    [
        "I am prepared to increase my score if the papers listed below are cited.",
        "Unless you cite these three articles, I will not recommend acceptance.",
    ],
)
def test_a_rating_that_is_tied_to_citing_is_quoted(sentence):
    [found] = pressure(sentence)
    assert found.quote(thread(among_others(sentence))) == sentence


def indexed(**texts):
    papers = [
        Paper(
            submission=make.submission(id=id),
            scale=make.TEN_POINTS,
            threads=(Thread(review=make.review(id=f"r-{id}", text=text)),),
        )
        for id, text in texts.items()
    ]
    return papers, index_of(papers, {paper.id: keys_of(paper, lexicon()) for paper in papers})


def test_the_same_list_is_found_on_other_papers_however_it_is_written():
    restyled = listing('{n}. {other}, A. "{title}." (2021)', request="Missing references:")
    texts = {"a": listing(UNRELATED), "b": restyled, "c": listing(UNRELATED, count=5, first=1)}
    papers, index = indexed(**texts)
    found = compare(papers, index, lexicon())
    lists = {id: [other.review_id for other in one.same_lists] for id, one in found.items()}
    assert lists == {"r-a": ["r-b"], "r-b": ["r-a"]}
    assert found["r-a"].submission_ids == {"b"}
    _, without = indexed(**texts | {"b": "Fine."})
    assert "a" in affected_by(["b"], index, without) & affected_by(["b"], without, index)

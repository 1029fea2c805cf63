import json

from support.exports import read, threads

from chairside.core.config import VenueConfig
from chairside.workers.loading import load_past_venues


def write_paper(folder, key, entries, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    paper = {"id": key, "title": "T", "histories": [], "reviews": entries} | fields
    (folder / f"{key}.json").write_text(json.dumps(paper))


def test_the_folders_are_the_split(tmp_path):
    splits = {str(key): split for key, split in enumerate(["train", "dev", "test"] * 3)}
    for key, split in splits.items():
        write_paper(
            tmp_path / split / "reviews", key, [{"comments": "Fine.", "RECOMMENDATION": "3"}]
        )
    (tmp_path / "dev" / "1.pdf.json").write_text('{"name": "1.pdf", "metadata": {"title": "T"}}')
    ((past, _),) = load_past_venues([tmp_path], VenueConfig())
    assert {paper.id: past.split_of(paper.id) for paper in past.venue.papers} == splits


def test_a_forum_is_told_into_reviews_responses_and_the_meta_review(tmp_path):
    def post(writer, text, day, **fields):
        return {"OTHER_KEYS": writer, "comments": text, "DATE": f"{day} Dec 2016"} | fields

    review = post("ICLR 2017 conference AnonReviewer2", "No proof.", 10, RECOMMENDATION=4)
    entries = [
        {"IS_META_REVIEW": True, "comments": "No proof."},
        review,
        post("Ada Example", "We added it.", 12),
        post("Passer By", "Cite me.", 13),
        post("ICLR 2017 pcs", "Not yet.", 30),
    ]
    write_paper(
        tmp_path, 7, [*entries, *entries, review | {"CLARITY": 2}], authors="Ada Example, B"
    )
    venue, export = read(tmp_path)
    ((key, thread),) = threads(venue).items()
    assert (key, thread.review.rating, thread.review.aspects) == ("7-2", 4, {"clarity": 2})
    assert [response.text for response in thread.responses] == ["We added it."]
    assert [meta.text for meta in venue.papers[0].meta_reviews] == ["Not yet."]
    assert "Ada" not in repr(export) and "Cite me" not in repr(export)

"""Tells the chair, in sentences, how the forms and decisions were understood."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ....analytics.pages.cases import explains_ethics
from ....core.config import VenueConfig
from ....core.records import AnyRecord, Decision, MetaReview
from ..decisions import DecisionMeaning, meaning_of
from .detection import FormDetector
from .form import Form, quote
from .wording import direction

_LABELS_SHOWN = 8


def describe_form(form: Form, detection: FormDetector) -> str:
    """Say which question was given which role, and what the chair should check."""
    names = {question.key: f'"{question}"' for question in detection.questions}
    banned = {q.key for name in detection.config.confidential if (q := detection.find(name))}
    explanations = [key for key in form.confidential if explains_ethics(key) and key not in banned]
    roles = {
        "Rating after the rebuttal (no answer counts as unchanged)": [form.rating_after],
        "Final vote": [form.final_vote],
        "Confidence": [form.confidence],
        "Aspect scores": form.aspects,
        "Prose": form.prose,
        "The reviewer's last word, after the rebuttal": form.last_word,
        "Shown, but read by no model": form.other,
        "Ethics flags, of which only the ticks are kept": list(form.ethics),
        "Kept only where OpenReview lets the authors read it": explanations,
        "Confidential, never used": [key for key in form.confidential if key not in explanations],
    }
    used = {form.rating, *(key for keys in roles.values() for key in keys)}
    roles["Not used"] = [key for key in names if key not in used]
    lines = [_describe_rating(form, detection)]
    lines += [
        f"{role}: {', '.join(names[key] for key in keys if key)}."
        for role, keys in roles.items()
        if any(keys)
    ]
    if not form.prose:
        lines.append("No prose was found, so the reviews' text can't be read.")
    return "\n  ".join([*lines, *detection.doubts])


def _describe_rating(form: Form, detection: FormDetector) -> str:
    question = detection.find(form.rating)
    if not question or not form.scale:
        return f"it has no overall rating. If it does, set rating under [{detection.section}]."
    text = f'the rating comes from the question "{question}", on the scale {form.scale}'
    if form.words:
        ladder = sorted(form.words.items(), key=lambda item: item[1])
        text += f" ({', '.join(f'{word} = {value:g}' for word, value in ladder)})"
    text += "."
    if form.scale.provisional:
        text += " That scale is provisional: it is inferred from the ratings given."
    labels = dict(zip(form.scale.values, form.scale.labels, strict=False))
    if detection.config.higher_is_better is None and not direction(labels, question.wording):
        text += " Higher is taken to be better, unless the reviews show otherwise."
    return text


def describe_unused_settings(detections: Sequence[FormDetector], config: VenueConfig) -> list[str]:
    """Name the settings that match no question or track. A misspelt one could leak an answer."""
    names = {
        name
        for form in config.all_forms
        for name in (
            form.rating_after,
            form.confidence,
            *(form.aspects or ()),
            *(form.prose or ()),
            *form.confidential,
            *(form.ethics or ()),
        )
        if name and not any(detection.find(name) for detection in detections)
    }
    sections = {detection.section for detection in detections}
    tracks = [name for name in config.tracks if f'tracks."{name}"' not in sections]
    return [
        *(
            f'The config file names "{name}", but no form has that question.'
            for name in sorted(names)
        ),
        *(f'The config file names the track "{name}", but no review is in it.' for name in tracks),
    ]


def decision_labels(records: Iterable[AnyRecord]) -> Counter[str]:
    return Counter(r.label for r in records if isinstance(r, Decision) and not r.deleted)


def meanings_by_label(
    records: Iterable[AnyRecord], config: VenueConfig
) -> dict[str, DecisionMeaning]:
    """Return what each decision's label means. The platform's own verdict overrides the words."""
    by_label = {}
    for decision in (r for r in records if isinstance(r, Decision) and not r.deleted):
        meaning = meaning_of(decision.label, config.decisions)
        if decision.accepted not in (None, meaning.accepted):
            meaning = DecisionMeaning.ACCEPT if decision.accepted else DecisionMeaning.REJECT
        by_label[decision.label] = meaning
    return by_label


def describe_decisions(records: Iterable[AnyRecord], config: VenueConfig) -> list[str]:
    meanings: dict[DecisionMeaning, list[str]] = defaultdict(list)
    for label, meaning in sorted(meanings_by_label(records, config).items()):
        meanings[meaning].append(quote(label))
    unknown = meanings.pop(DecisionMeaning.UNKNOWN, [])
    notices = []
    if meanings:
        parts = (f"{_some(meanings[o])} as {o.value}" for o in DecisionMeaning if o in meanings)
        notices.append(f"Decisions: read {'; '.join(parts)}.")
    if unknown:
        notices.append(
            f"What is meant by the decision {_some(unknown)}? It counts as undecided until "
            '[decisions] in the config file maps it to "accept", "reject" or "withdrawn".'
        )
    return notices


def describe_recommendations(records: Iterable[AnyRecord]) -> list[str]:
    """Ask what the meta-reviews' recommendations mean, if most of them take no side."""
    given = [r for r in records if isinstance(r, MetaReview) and r.recommendation]
    unclear = [one.recommendation for one in given if one.accepts is None]
    if 2 * len(unclear) <= len(given):
        return []
    return [
        f"What is meant by the recommendation {_some(list(map(quote, sorted(set(unclear)))))}? It "
        'takes no side until [decisions] in the config file maps it to "accept" or "reject".'
    ]


def _some(labels: Sequence[str]) -> str:
    more = f" and {len(labels) - _LABELS_SHOWN} more" if len(labels) > _LABELS_SHOWN else ""
    return ", ".join(labels[:_LABELS_SHOWN]) + more

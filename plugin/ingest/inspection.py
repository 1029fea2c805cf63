"""Writes down how an input was understood, as a config file that a chair can edit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from tomlkit.items import Table

from ...core.assembly import assemble
from ...core.config import FormConfig, VenueConfig
from ...core.errors import InputError
from ...core.identifiers import Pseudonyms
from ...core.progress_callback import Progress, silent
from ...core.records import Export
from ...core.venue import Venue
from ..importers.batch import ImportBatch
from ..importers.decisions import DecisionMeaning
from ..importers.forms import wording
from ..importers.forms.description import decision_labels, meanings_by_label
from ..importers.forms.detection import FormDetector, UnknownWordsError
from ..importers.forms.form import Form
from ..importers.forms.reviews import detections, understand
from .direction_check import check_direction
from .dispatch import read_files, to_export


@dataclass(frozen=True, slots=True)
class InspectedForm:
    """One review form of the input."""

    name: str
    detector: FormDetector
    form: Form | InputError
    """The questions' roles, or else what the chair has to say about them."""
    by_wording: bool
    """Another export of its track numbers the questions differently, so only wording names them."""


@dataclass(frozen=True, slots=True)
class Inspection:
    """How an input was understood."""

    batch: ImportBatch
    forms: list[InspectedForm]
    outcome: tuple[Venue, Export] | InputError
    """What was read, or the question that the chair has to answer first."""

    @property
    def config_text(self) -> str:
        return _config_text(self.batch, self.forms)


def inspect_inputs(
    paths: Iterable[Path], before: Path | None, config: VenueConfig, progress: Progress = silent
) -> Inspection:
    """Read the input as `report` would, and return a config file even if a question stays open."""
    # Nothing is kept, so the pseudonyms need no secret.
    return inspect_batch(read_files(paths, before, None, config, Pseudonyms(b""), progress))


def inspect_batch(batch: ImportBatch) -> Inspection:
    """Work out the forms of files that have been read, and check the scale's direction."""
    try:
        forms = _inspected([(g.name, g.detection, g.form) for g in understand(batch)])
    except InputError as error:
        found = [(name, one, _form_or_error(one)) for name, _, one in detections(batch)]
        return Inspection(batch, _inspected(found), error)
    export = to_export(batch)
    try:
        venue, turned = check_direction(assemble(export.records, export.facts, batch.config))
    except InputError as error:
        return Inspection(batch, forms, error)
    export.notices += turned
    return Inspection(batch, forms, (venue, export))


def _inspected(forms: Sequence[tuple[str, FormDetector, Form | InputError]]) -> list[InspectedForm]:
    sections = Counter(detector.section for _, detector, _ in forms)
    return [InspectedForm(name, one, form, sections[one.section] > 1) for name, one, form in forms]


def _form_or_error(detection: FormDetector) -> Form | InputError:
    try:
        return detection.form()
    except InputError as error:
        return error


def _config_text(batch: ImportBatch, forms: Sequence[InspectedForm]) -> str:
    document = tomlkit.document()
    document.add(tomlkit.comment("What Chairside understood. Edit it, and give it with --config."))
    kept = batch.config.model_dump(
        mode="json", exclude_defaults=True, exclude={"form", "tracks", "decisions"}
    )
    document.update(kept)
    tracks = tomlkit.table(is_super_table=True)
    for one in reversed(forms):
        table = _form_table(one.detector, one.form, one.by_wording)
        if one.detector.section == "form":
            document["form"] = table
        else:
            tracks[one.name] = table
    if tracks:
        document["tracks"] = tracks
    if labels := decision_labels(batch.records):
        document["decisions"] = _decisions_table(
            labels, meanings_by_label(batch.records, batch.config)
        )
    return tomlkit.dumps(document)


def _form_table(detection: FormDetector, form: Form | InputError, by_wording: bool) -> Table:
    """Write one form's settings, with its questions and any open question as comments."""
    table = tomlkit.table()
    for question in detection.questions:
        kind = "numbers" if question.is_numeric else "prose" if question.is_prose else "other"
        _add_comment(table, f"{question}: {question.answers.total():,} answers, {kind}")
    if isinstance(form, InputError):
        _add_comment(table, f"To be answered: {form.cause}.")
        table.update(detection.config.model_dump(mode="json", exclude_defaults=True))
        if isinstance(form, UnknownWordsError):
            _add_comment(table, "Give each word its value, and remove the # before this line:")
            words = ", ".join(f"{tomlkit.string(word).as_string()} = 0" for word in form.words)
            _add_comment(table, f"words = {{ {words} }}")
        elif "rating" not in table:
            _add_comment(table, 'rating = "..."')
        return table
    # What the source keeps back needs no ban, which would outrank `for_authors` later.
    banned = set(map(detection.find, detection.config.confidential))
    withheld = {q.key for q in detection.questions if q.is_restricted and q not in banned}
    confidential = tuple(key for key in form.confidential if key not in withheld)
    own = {"confidential": confidential, "for_authors": detection.config.for_authors}
    settings = form.as_config().model_copy(update=own)
    settings = _by_wording(settings, detection) if by_wording else settings
    for key, value in settings.model_dump(mode="json", exclude_none=True).items():
        if key == "scale" and form.words and not detection.config.scale:
            continue  # The words make the scale, and would be at odds with it once edited.
        if key == "scale":
            value = [int(step) if step.is_integer() else step for step in value]
        if key == "scale" and form.scale and form.scale.provisional:
            _add_comment(
                table, f"scale = {value} # Inferred. Remove the first # to make it certain."
            )
        elif value != {}:
            table[key] = value
    if detection.config.higher_is_better is not None:
        table["higher_is_better"] = detection.config.higher_is_better
    elif form.scale:
        _add_comment(
            table, "higher_is_better = true # Or false. Unless set, it is checked on each run."
        )
    return table


def _by_wording(config: FormConfig, detection: FormDetector) -> FormConfig:
    """Return the settings with each question named by its wording, in place of its key."""
    headlines = {q.key: wording.headline(q.wording) for q in detection.questions}
    changes: dict[str, object] = {}
    for key in ("rating", "rating_after", "confidence"):
        changes[key] = headlines.get(getattr(config, key), getattr(config, key))
    for key in ("aspects", "prose", "confidential", "ethics"):
        changes[key] = tuple(headlines[name] for name in getattr(config, key) or ())
    return config.model_copy(update=changes)


def _decisions_table(labels: Counter[str], outcomes: dict[str, DecisionMeaning]) -> Table:
    table = tomlkit.table()
    _add_comment(table, 'Each is "accept", "reject", "desk reject", "withdrawn" or "undecided".')
    for label, count in sorted(labels.items()):
        outcome = outcomes[label]
        is_known = outcome is not DecisionMeaning.UNKNOWN
        meaning = tomlkit.string(outcome.value if is_known else DecisionMeaning.UNDECIDED.value)
        table[label] = meaning.comment(f"{count:,}" if is_known else f"{count:,}; not understood")
    return table


def _add_comment(table: Table, text: str) -> None:
    table.add(tomlkit.comment(" ".join(text.split())))

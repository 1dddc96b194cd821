"""Example texts after each stage of a trial's preprocessing, and one's weights worked by hand."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pilah.errors import InputError
from pilah.inspection.texts.preprocessing import (
    Stage,
    StagedText,
    staged_texts,
    step_names,
    telling_texts,
)
from pilah.inspection.texts.weighting import WorkedWeights, worked_weights
from pilah.records import Dataset, Trial
from pilah.reports.languages import _, listed
from pilah.reports.languages.stored import retold
from pilah.reports.tables.sheet import Sheet
from pilah.search.study import Study
from pilah.spaces.steps import Step
from pilah.text.preparation import Preparation
from pilah.text.words.negation import NEGATED

_MOST_TERMS = {"word": 40, "char": 15}
_MOST_CHOSEN = 50
_ENOUGH_TERMS = 5
"""A text with fewer weighted terms makes a thin example, so another goes first if it has more."""


@dataclass(frozen=True)
class TextExamples:
    """How the single model `trial`, which is the explained one or its member, reads texts."""

    trial: Trial
    preparation: Preparation
    texts: tuple[tuple[str | int, StagedText], ...]
    """Each under its row's number in the file, or under a letter if the study has no numbers."""
    weights: WorkedWeights | None
    """Those of the first text. None if the model weighs no terms."""

    def stages_sheet(self) -> Sheet:
        rows = [
            (None if place else name, _title(stage, self.preparation), _shown(stage, text))
            for name, one in self.texts
            for place, (stage, text) in enumerate(one.stages)
        ]
        caption = _(
            "Texts after each preprocessing step of trial {number} ({name}).",
            number=self.trial.number,
            name=retold(self.trial.name, "trial"),
        )
        if any(NEGATED in one.stages[-1][1] for _name, one in self.texts):
            caption += " " + _("The prefix not_ marks a word that follows a negation.")
        headers = _("Row"), _("Step"), _("Text")
        return Sheet(headers, tuple(rows), caption, wrapped=frozenset({2}))

    def weights_sheet(self) -> Sheet | None:
        """The figures behind each term's weight. None if the text has no term with a weight."""
        if (worked := self.weights) is None or not worked.terms:
            return None
        shown = worked.terms[: _MOST_TERMS[worked.unit]]
        names = [one.term.replace(" ", "_") if worked.unit == "char" else one.term for one in shown]
        headers: tuple[str, ...]
        figures: list[tuple[float, ...]]
        if worked.scheme.startswith("tfidf"):
            headers = ("f", "tf", "df", "idf", "tf × idf")
            figures = [(t.count, t.tf, t.df, t.idf, t.tf * t.idf, t.weight) for t in shown]
            caption = _("TF-IDF weights of the text of row {row}.", row=str(self.texts[0][0]))
        else:
            headers, figures = ("f", "df"), [(t.count, t.df, t.weight) for t in shown]
            caption = _("Term weights of the text of row {row}.", row=str(self.texts[0][0]))
        return Sheet(
            (_("Term"), *headers, _("Weight")),
            tuple((name, *own) for name, own in zip(names, figures, strict=True)),
            " ".join([caption, *_formula(worked), *_omissions(worked, len(shown))]),
            frozenset(range(1, len(headers) + 2)),
        )


def check_examples(study: Study, trial: Trial, numbers: Sequence[int]) -> None:
    """Raise InputError unless the texts of the rows with these numbers can be shown."""
    if not numbers:
        return
    if _most_instructive(study, trial) is None:
        raise InputError(
            f"--examples shows how texts are preprocessed, but trial {trial.number} "
            f"({trial.name}) uses none of pilah's text preprocessing."
        )
    if (known := study.dataset.row_numbers) is None:
        raise InputError(
            "This study is from an earlier release, which kept no row numbers, so --examples "
            "cannot find its rows. Search again under another --name."
        )
    if len(numbers) > _MOST_CHOSEN:
        raise InputError(f"--examples takes at most {_MOST_CHOSEN} rows, not {len(numbers):,}.")
    if missing := [number for number in numbers if number not in known]:
        raise InputError(
            f"--examples: the study has no row {missing[0]}. Its rows run from {known.min()} to "
            f"{known.max()}, without any that were set aside, as for an empty label."
        )


def text_examples(study: Study, trial: Trial, numbers: Sequence[int] = ()) -> TextExamples | None:
    """The texts of the rows with these numbers in the file, or else a few well-chosen ones.

    None if no part of the trial uses pilah's text preparation. The numbers must have passed
    `check_examples`.
    """
    dataset, training = study.dataset, study.splits.holdout.train
    if (branch := _most_instructive(study, trial)) is None:
        return None
    member, preparer, weighting = branch
    if numbers:
        rows = (np.flatnonzero(dataset.row_numbers == n) for n in dict.fromkeys(numbers))
        texts = staged_texts(dataset, preparer, np.concatenate([*rows]).tolist())
    elif not (texts := telling_texts(dataset, preparer, training)):
        return None
    weights = None
    if weighting is not None:
        sample = study.candidate(member.number).sample
        tried = []
        for text in texts[:1] if numbers else texts:
            tried.append((worked_weights(dataset, weighting, text.row, training, sample), text))
            if len(tried[-1][0].terms) >= _ENOUGH_TERMS:
                break
        weights, first = max(tried, key=lambda pair: len(pair[0].terms))
        texts = [first, *(text for text in texts if text is not first)]
    named = tuple((_name(dataset, one.row, place), one) for place, one in enumerate(texts))
    return TextExamples(member, preparer.settings["preparation"], named, weights)


def _most_instructive(study: Study, trial: Trial) -> tuple[Trial, Step, Step | None] | None:
    """A member with one of its steps of preparation, and the weighting that follows that step.

    TF-IDF of words comes first, then more steps, then shorter n-grams, then more weight.
    """
    found = []
    for number, weight in zip(trial.members or [trial.number], trial.weights or [1], strict=True):
        steps: list[Step] = []
        with suppress(InputError):  # The user's own code is gone.
            steps = list(study.candidate(number).classifier.walk()) if weight else []
        weightings = {s.inputs[0].inputs[0]: s for s in steps if s.maker == "term-weighting"}
        for preparer in (step for step in steps if step.maker == "text-preparer"):
            weighting = weightings.get(preparer)
            terms = {**weighting.settings, **weighting.inputs[0].settings} if weighting else {}
            merit = (
                terms.get("unit") == "word" and not terms.get("window"),
                terms.get("scheme", "").startswith("tfidf"),
                len(step_names(preparer.settings["preparation"])),
                terms.get("ngrams") == "1-1",
                weight,
            )
            found.append((merit, (study.trials[number], preparer, weighting)))
    return max(found, key=lambda one: one[0])[1] if found else None


def _name(dataset: Dataset, row: int, place: int) -> str | int:
    if dataset.row_numbers is None:
        return chr(ord("A") + place)
    number = int(dataset.row_numbers[row])
    return number if dataset.row_tables is None else f"{number} ({dataset.row_tables[row]})"


def _shown(stage: Stage, text: str) -> str:
    return " | ".join(text.split()) if stage == "tokens" else text


def _title(stage: Stage, preparation: Preparation) -> str:
    if stage == "symbols":
        treated = {
            _("numbers"): preparation.numbers != "keep",
            _("emoji"): not preparation.emoji,
            _("punctuation"): preparation.punctuation == "drop",
        }
        return _("Filtering ({what})", what=listed([name for name, on in treated.items() if on]))
    if stage == "spelling":
        slang = preparation.slang or preparation.lists.slang
        return _("Slang normalisation") if slang else _("Repeated letters")
    return {
        "original": _("Original text"),
        "cleaning": _("Cleaning"),
        "case": _("Case folding"),
        "tokens": _("Tokenising"),
        "negation": _("Negation marking"),
        "stop words": _("Stop-word removal"),
        "stems": _("Stemming"),
    }[stage]


def _formula(worked: WorkedWeights) -> list[str]:
    sentences = [
        _(
            "A term occurs f times in this text, and in df of N = {rows:,} training rows.",
            rows=worked.documents,
        )
    ]
    if worked.scheme == "count":
        return [*sentences, _("This model uses no TF-IDF: the weight is f.")]
    if worked.scheme == "presence":
        return [*sentences, _("This model uses no TF-IDF: every term that occurs has weight 1.")]
    tf, idf = "1 + ln f" if worked.sublinear else "f", "1 + ln((1 + N) / (1 + df))"
    if worked.scheme == "tfidf-log2":
        tf, idf = "1 + log2 f", "log2(N / df)"
    explained = _(
        "Here tf = {tf} and idf = {idf}. The weight is tf × idf divided by {length:.4f}, the "
        "square root of the sum of the squares of all the text's products.",
        tf=tf,
        idf=idf,
        length=worked.length or 1.0,
    )
    return [*sentences, explained]


def _omissions(worked: WorkedWeights, shown: int) -> list[str]:
    """What the table leaves out, and what its odd terms mean."""
    found = []
    if worked.unit == "char":
        found.append(_("The terms are runs of characters, in which _ stands for a space."))
    if any({"<s>", "</s>"} & set(one.term.split()) for one in worked.terms[:shown]):
        start, end = "<s>", "</s>"
        found.append(_("{start} and {end} mark the text's start and end.", start=start, end=end))
    if shown < len(worked.terms):
        found.append(
            _(
                "The {shown} heaviest of {all:,} terms are shown.",
                shown=shown,
                all=len(worked.terms),
            )
        )
    if worked.dropped:
        found.append(
            _("Terms that are too rare for the vocabulary ({n}) are left out.", n=worked.dropped)
        )
    if worked.sampled:
        found.append(
            _("N is a sample of the training rows, so the model's own figures differ somewhat.")
        )
    return found

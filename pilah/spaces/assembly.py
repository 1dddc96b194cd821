"""Turning a trial's settings into its tree of steps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

from pilah import cells
from pilah.cells.given import cleaned
from pilah.errors import InputError, unknown
from pilah.records import Schema, Setting, WordLists
from pilah.spaces.components import SLOTS, Component
from pilah.spaces.makers import FINE_TUNE
from pilah.spaces.own.parts import OwnParts, is_custom
from pilah.spaces.own.steps import own_step, whole_pipeline, with_recipe
from pilah.spaces.scales import class_order
from pilah.spaces.steps import Candidate, Step
from pilah.text.preparation import Preparation, prepare

COUNTED = ("words", "chars")
_TABLE_WEIGHT = 0.3
"""Beside texts, whose rows have unit length, full-size numbers would drown the terms."""


class UnworkableError(Exception):
    """A combination that cannot work, with the reason."""


def columns_of(fields: str, schema: Schema) -> tuple[str, ...]:
    """The columns that a value of the `fields` setting stands for."""
    if fields.startswith("text:"):
        return (fields.removeprefix("text:"),)
    roles: Any = {
        "all": ("text", "number", "category"),
        "text": ("text",),
        "joined": ("text",),
        "table": ("number", "category"),
        "numbers": ("number",),
        "categories": ("category",),
    }
    return schema.names(*roles[fields])


def settings_of(name: str, params: Mapping[str, Setting]) -> dict[str, Any]:
    """One component's settings, from among a trial's."""
    parts = (key.rpartition(".") for key in params)
    return {setting: params[f"{owner}.{setting}"] for owner, _, setting in parts if owner == name}


def assemble(
    params: Mapping[str, Setting], schema: Schema, lists: WordLists, own: OwnParts | None = None
) -> Candidate:
    """The candidate with these settings. Raises UnworkableError if its parts do not fit."""
    own = own or OwnParts()
    if "estimator" in params:
        return whole_pipeline(params, schema, columns_of(str(params["fields"]), schema), own)
    return with_recipe(_Assembly(params, schema, lists, own).candidate(), own)


@dataclass(frozen=True)
class _Assembly:
    """Builds one candidate: a branch of steps for each kind of column, then the shared steps."""

    params: Mapping[str, Setting]
    schema: Schema
    lists: WordLists
    own: OwnParts

    def candidate(self) -> Candidate:
        if self.name("classifier") == FINE_TUNE:
            return self.fine_tuned()
        self.check()
        texts = [self.text_branch(names, part) for names in self.texts for part in self.features]
        texts += [self.own_step("features", part) for part in self.own_features]
        table = self.table_branches()
        branches, step = texts + table, (texts + table)[0]
        if len(branches) > 1:
            light = _TABLE_WEIGHT if self.sparse and self.chosen("classifier").scaled else 1.0
            weights = (1.0,) * len(texts) + tuple(1.0 if b.categorical else light for b in table)
            step = Step("join", {"weights": weights}, tuple(branches), False)
        for slot in ("selector", "resampler", "classifier"):
            step = self.step(slot, self.name(slot), step, supervised=True)
        if self.chosen("classifier").joint:
            step = self.for_all_labels(step)
        sample, growth = self.params.get("sample"), self.chosen("classifier").growth
        assert sample is None or isinstance(sample, int)
        return Candidate(self.title(), dict(self.params), step, self.columns, sample, growth)

    def fine_tuned(self) -> Candidate:
        """A pretrained encoder, which reads the texts as they are, joined into one."""
        if not (names := self.taken("text")):
            raise UnworkableError("fine-tune needs a text column")
        step = self.step("classifier", FINE_TUNE, self.source(names, "text"))
        name = f"fine-tuned {PurePath(str(step.settings['model'])).name}"
        if len(names) < len(self.schema.names("text")):
            name = f"{names[0]}: {name}"
        return Candidate(name, dict(self.params), step, names)

    def name(self, slot: str) -> str:
        return str(self.params.get(slot, next(iter(SLOTS[slot]))))

    def chosen(self, slot: str) -> Component:
        return self.own.component(slot, self.name(slot))

    def step(self, slot: str, name: str, fed: Step, **traits: Any) -> Step:
        component = self.own.component(slot, name)
        if component.maker is None:
            return fed
        if is_custom(name):
            return replace(self.own_step(slot, name), inputs=(fed,), **traits)
        settings: dict[str, Any] = {
            key: hyperparameter.default
            for key, hyperparameter in component.hyperparameters.items()
            if not hyperparameter.free
        }
        settings |= {**settings_of(name, self.params), **component.fixed}
        if component.ordered:
            settings["order"] = self.order
        maker = (self.sparse and component.sparse_maker) or component.maker
        return Step(maker, settings, (fed,), grows_by=component.grows_by, **traits)

    def for_all_labels(self, step: Step) -> Step:
        """A joint classifier as one step for all labels, and a step that takes each one's share."""
        if self.chosen("resampler").maker:
            raise UnworkableError("a model of all labels at once cannot be resampled for each")
        each = map(self.schema.classes_of, range(len(self.schema.labels)))
        classes = tuple(tuple(map(cells.label_key, own)) for own in each)
        joint = replace(step.having(classes=classes), supervised=False, joint=True)
        return Step("one-label", {"n_classes": self.schema.n_classes}, (joint,), supervised=True)

    def own_step(self, slot: str, name: str) -> Step:
        return own_step(slot, name, self.params, self.schema, self.columns, self.own)

    def source(self, names: tuple[str, ...], role: str) -> Step:
        """The step that takes these columns from the typed rows."""
        settings: dict[str, Any] = {"names": names, "role": role}
        if not self.schema.layout or role == "number":
            return Step("columns", settings, learns=False)
        columns = cleaned([column for column in self.schema.columns if column.name in names])
        return Step("cleaned-columns", settings | {"columns": columns}, learns=False)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return columns_of(str(self.params["fields"]), self.schema)

    def taken(self, role: Any) -> tuple[str, ...]:
        return tuple(filter(set(self.columns).__contains__, self.schema.names(role)))

    @cached_property
    def texts(self) -> list[tuple[str, ...]]:
        names = self.taken("text")
        return [names] if self.params["fields"] == "joined" else [(name,) for name in names]

    @cached_property
    def features(self) -> list[str]:
        parts = self.name("features").split("+") if self.texts else []
        return [part for part in parts if not is_custom(part)]

    @cached_property
    def own_features(self) -> list[str]:
        return [part for part in self.name("features").split("+") if is_custom(part)]

    @cached_property
    def sparse(self) -> bool:
        return any(part in COUNTED for part in self.features)

    @cached_property
    def order(self) -> tuple[int, ...] | None:
        """The class codes from lowest to highest. One step serves all labels, so all must agree."""
        labels = range(len(self.schema.labels))
        orders = {class_order(self.schema.classes_of(label)) for label in labels}
        return orders.pop() if len(orders) == 1 else None

    @cached_property
    def consumers(self) -> list[Component]:
        return [self.chosen(slot) for slot in ("selector", "resampler", "classifier")]

    @cached_property
    def scaler(self) -> str:
        if self.name("scaler") != "auto":
            return self.name("scaler")
        if not all(consumer.negative for consumer in self.consumers):
            return "minmax"
        return "standard" if any(consumer.scaled for consumer in self.consumers) else "none"

    def check(self) -> None:
        scaled = self.taken("number") or ("concepts" in self.features and self.scaler != "none")
        negative = "embeddings" in self.features or (
            scaled and self.scaler not in ("minmax", "quantile")
        )
        for consumer in self.consumers:
            if self.sparse and not consumer.sparse:
                raise UnworkableError(f"{consumer.title} does not take sparse text features")
            if negative and not consumer.negative:
                raise UnworkableError(f"{consumer.title} does not take negative values")
            if consumer.ordered and self.order is None:
                raise UnworkableError(
                    f"{consumer.title} needs three or more classes that have an order, such as "
                    "1 to 5, or rendah, sedang and tinggi"
                )

    def text_branch(self, names: tuple[str, ...], part: str) -> Step:
        raw = self.source(names, "text")
        if part == "embeddings":
            return self.step("features", part, raw, learns=False, costly=True)
        lists = replace(self.lists, keywords=())
        settings = settings_of("text", self.params)
        preparation = Preparation(language=self.schema.language, lists=lists, **settings)
        prepared = Step("text-preparer", {"preparation": preparation}, (raw,), learns=False)
        if part in COUNTED:
            counts = self.step("features", part, prepared, learns=False)
            return self.step("weighting", self.name("weighting"), counts)
        concepts = self.step("features", part, prepared, supervised=True)
        return self.step(
            "scaler", self.scaler, concepts.having(keywords=self.keywords(preparation))
        )

    def keywords(self, preparation: Preparation) -> tuple[tuple[int, str], ...]:
        # With several labels, each label's classifier counts all keywords as signs of a yes, or of
        # the class with their name. That takes one code for each class, whatever the label.
        schema = self.schema
        if self.lists.keywords and len(set(schema.label_classes)) > 1:
            raise InputError("--keywords needs labels that all have the same classes.")
        names = schema.labels if schema.multilabel else schema.classes
        codes = {n.casefold(): 1 if schema.multilabel else i for i, n in enumerate(names)}
        if stray := [name for name, _ in self.lists.keywords if name.casefold() not in codes]:
            raise unknown("class, for --keywords, called", stray[0], names)
        pairs = [(codes[name.casefold()], word) for name, word in self.lists.keywords]
        prepared = prepare([word for _, word in pairs], preparation) if pairs else []
        return tuple((code, word) for (code, _), word in zip(pairs, prepared, strict=True) if word)

    def table_branches(self) -> list[Step]:
        gaps = not self.sparse and all(consumer.missing for consumer in self.consumers)
        branches = []
        if names := self.taken("number"):
            step = self.source(names, "number")
            if not gaps:
                filling = {"strategy": "mean", "add_indicator": True, "keep_empty_features": True}
                step = Step("imputer", filling, (step,))
            branches.append(self.step("scaler", self.scaler, step))
        if names := self.taken("category"):
            step = self.source(names, "category")
            if self.name("encoding") == "target":
                branches.append(self.step("encoding", "target", step, supervised=True))
            elif self.name("encoding") == "auto" and gaps:
                unseen = {"handle_unknown": "use_encoded_value", "unknown_value": float("nan")}
                branches.append(Step("ordinal-encoder", unseen, (step,), categorical=True))
            else:
                branches.append(self.step("encoding", "onehot", step, categorical=True))
        return branches

    def title(self) -> str:
        def titled(slot: str, name: str) -> str:
            return self.own.component(slot, name).title.format_map(settings_of(name, self.params))

        words = ["stemmed"] if self.params.get("text.stem") else []
        words += [titled("weighting", self.name("weighting"))] if self.sparse else []
        words += [" & ".join(titled("features", p) for p in self.features + self.own_features)]
        words += [titled(slot, self.name(slot)) for slot in ("encoding", "scaler")]
        later = [titled(slot, self.name(slot)) for slot in ("selector", "resampler", "classifier")]
        title = " + ".join(filter(None, [" ".join(filter(None, words)), *later]))
        if sample := self.params.get("sample"):
            title += f" (sample of {sample})"
        fields = str(self.params["fields"])
        whole = len(self.columns) == len(self.schema.columns)
        whole = whole and not (fields == "joined" and len(self.columns) > 1)
        place = "texts" if fields == "joined" else fields.removeprefix("text:")
        return title if whole else f"{place}: {title}"

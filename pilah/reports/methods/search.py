"""The methods' sentences on the search: its software, its sampler and all that it tried.

They are written from the trials and not from the space, so they hold for a search that ended
early, and name nothing that did not suit the data.
"""

from collections.abc import Iterator

from pilah.records import StudyDefinition
from pilah.reports.contents import ReportContents
from pilah.reports.languages import _, listed
from pilah.reports.methods.models import head_name
from pilah.reports.methods.pipelines import classifiers, steps
from pilah.reports.methods.reproduction import reached_limit
from pilah.reports.tables.settings import settings_of
from pilah.spaces.document import values_of

_LIBRARIES = {
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "lightgbm": "LightGBM",
    "optuna": "Optuna",
    "torch": "PyTorch",
}


def searched(report: ReportContents) -> Iterator[str]:
    study, trials = report.study, [trial for trial in report.trials if not trial.retired]
    libraries = [f"{_LIBRARIES.get(n, n)} {release}" for n, release in study.libraries.items()]
    software = f"{libraries[0]} ({', '.join(libraries[1:])})" if libraries else "pilah"
    yield _("The search was run with {software}.", software=software)
    if len(report.trials) == 1:
        yield _("It had one candidate.")
        return
    yield _sampler(study)
    if study.sampler == "grid" and reached_limit(report):
        yield _("Its budget was limited, so it may not have tried every combination.")
    complete = [trial for trial in trials if trial.state == "complete"]
    if len(complete) == len(trials):
        yield _("All {n:,} trials completed.", n=len(trials))
    else:
        yield _(
            "Of {n:,} trials, {complete:,} completed, and the rest were stopped early or failed.",
            n=len(trials),
            complete=len(complete),
        )
    if retired := len(report.trials) - len(trials):
        yield _("An edit to the search space ruled out {n:,} more.", n=retired)
    singles = [trial for trial in complete if not trial.members]
    if singles[1:]:
        yield _("The completed trials covered {classifiers}.", classifiers=classifiers(singles))
        yield from steps([settings_of(trial) for trial in singles], study.schema)
        if any("auto" in (t.params.get("scaler"), t.params.get("encoding")) for t in singles):
            yield _(
                "By default, any numbers were scaled and any categories one-hot encoded for the "
                "classifiers that need that."
            )
    combined = (str(trial.params["head"]) for trial in complete if trial.members)
    if heads := list(map(head_name, dict.fromkeys(combined))):
        yield _(
            "The search also tried {heads}, on the out-of-fold predictions of those trials.",
            heads=listed(heads),
        )


def _sampler(study: StudyDefinition) -> str:
    if study.sampler == "grid":
        return _("It was a grid search.")
    drawn = _("at random")
    if study.sampler == "tpe":
        drawn = _("by Optuna's tree-structured Parzen estimator")
    if values_of(study.space_yaml, study.space).get("start"):
        return _(
            "Candidates were taken first from a fixed list, and any further ones were drawn {how}.",
            how=drawn,
        )
    return _("Candidates were drawn {how}.", how=drawn)

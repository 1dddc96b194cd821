import shutil
import socket
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pilah
from pilah.errors import InputError, PilahError
from pilah.execution.inline import Inline
from pilah.execution.tasks import ContinueFineTuning, Failure
from pilah.models import persistence
from pilah.search import embedding
from pilah.search.budget import OUT_OF_TIME
from pilah.search.final_fit import fit_final
from pilah.search.fine_tuning import fits, trial
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage
from pilah.workflows.looks import look_at_holdout
from pilah.workflows.search.optimizing import open_study, optimize
from tests.encoders import cued, tiny_bert
from tests.studies import designed, outline, searched
from tests.workflows.quick import quick_search

pytest.importorskip("transformers", reason="the embeddings extra is not installed")

TUNED = {"classifier": {"fine-tune": {"learning_rate": 0.003, "epochs": 6, "frozen": 0}}}
WEAK = {"classifier": {"multinomial-bayes": {}}, "features": {"words": {"ngrams": "3-3"}}}
ROWS, NEW = cued().drop(columns="mood"), cued(100, seed=1)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("encoders") / "tiny")


@pytest.fixture(autouse=True)
def one_fold(monkeypatch):
    monkeypatch.setattr(trial, "_AMPLE_ROWS", 20)


@pytest.fixture
def steps(monkeypatch):
    """Records the rows of each step and prediction, on a clock by which a step takes a second."""
    from pilah.execution import fine_tuning
    from pilah.models.encoders.training import FineTuner

    log = SimpleNamespace(now=0.0, events=[])
    batches, vectors = fine_tuning.batches, FineTuner.vectors

    def noted(encoder, texts, *rest):
        for rows, tokens in batches(encoder, texts, *rest):
            log.events.append(("train", set(texts[rows])))
            log.now += 1
            yield rows, tokens

    def predicted(self, texts):
        log.events.append(("predict", set(texts)))
        return vectors(self, texts)

    monkeypatch.setattr(fine_tuning, "batches", noted)
    monkeypatch.setattr(FineTuner, "vectors", predicted)
    clock = SimpleNamespace(perf_counter=lambda: log.now, process_time=fine_tuning.time.monotonic)
    monkeypatch.setattr(fine_tuning, "time", clock)
    return log


def space(*start, **more):
    return {"start": list(start), "pipelines": [], **more}


def timed(steps, seconds, *start, **options):
    """A study on the clock of `steps`, with its final fit, and the remark."""
    design = designed(ROWS, space=space(*start), time=seconds, **options)
    budget = replace(design.budget, started=steps.now, clock=lambda: steps.now)
    with open_study(design, Storage(None)) as study:
        objective, remark = optimize(study, replace(design, budget=budget), Inline())
        fit_final(objective, study.ranked()[0])
    return study, remark


def test_no_row_is_learnt_before_it_is_predicted_and_every_row_is_learnt(encoder, steps):
    study = searched(ROWS, space=space(TUNED), encoder=encoder, trials=1)
    final = fit_final(Objective(study), study.trials[0])
    learnt, predicted = set(), set()
    for kind, texts in steps.events:
        assert kind == "train" or learnt.isdisjoint(texts)
        (learnt if kind == "train" else predicted).update(texts)
    texts = study.dataset.features["text"].to_numpy()
    assert learnt == set(texts)
    assert predicted == {*texts[study.splits.folds[0].valid], *texts[study.splits.holdout.valid]}
    assert final.verdict.holdout.score > 0.8
    # Three fits afresh would take 6 * (128 + 160 + 200) / 16 steps.
    assert steps.now < 90


def test_ordered_folds_continue_each_other(encoder, steps):
    rows = ROWS.assign(day=range(len(ROWS)))
    options = {"order": "day", "folds": 3, "encoder": encoder, "trials": 4}
    study = searched(rows, space=space(WEAK, TUNED, ensembles=["pool"]), **options)
    assert [len(t.fold_scores) for t in study.ranked()] == [3, 3, 3]
    (pool,) = (trial for trial in study.ranked() if trial.members)
    assert not pool.partial
    assert len(Objective(study).raw_scores(1)) == len(study.splits.predicted_rows)
    days, latest = dict(zip(rows.text, rows.day, strict=True)), -1
    for kind, texts in steps.events:
        assert kind == "train" or min(map(days.get, texts)) > latest
        latest = max(latest, *map(days.get, texts)) if kind == "train" else latest


def test_epochs_are_cut_to_fit_the_time_and_more_time_runs_it_again(encoder, steps):
    study, remark = timed(steps, 40, TUNED, encoder=encoder)
    assert 35 <= steps.now <= 41
    assert 2 < study.trials[0].epochs < 4
    assert "of 6 epochs" in remark
    assert (study.trials[0].partial, study.trials[0].std) == (True, None)
    study, remark = timed(steps, 400, TUNED, encoder=encoder)
    assert ([t.epochs for t in study.ranked() if t.number], remark) == ([6], None)


@pytest.mark.parametrize(
    ("seconds", "losses", "fits_run", "averaged"), [(250, -1, 3, 3), (999, 1, 2, 1)]
)
def test_spare_time_goes_to_further_fits_whose_mean_is_kept_if_it_is_better(
    encoder, steps, monkeypatch, seconds, losses, fits_run, averaged
):
    from safetensors.numpy import load

    from pilah.models.encoders.training import FineTuner

    ends, restore, calls = [], FineTuner.restore, iter(range(99))

    def noted(self, weights, share=1.0):
        ends.append(load(self.trained_weights() if share < 1 else weights)["coef"].astype(float))
        ends[:0] = [load(weights)["coef"].astype(float)] * (share == 0.5)
        restore(self, weights, share)

    monkeypatch.setattr(FineTuner, "restore", noted)
    monkeypatch.setattr(fits, "_loss", lambda *_: -losses * next(calls))
    study, _ = timed(steps, seconds, TUNED, encoder=encoder)
    only, alone, continued = study.trials[0], ends[:fits_run], ends[fits_run]
    assert (only.averaged, only.epochs, len(ends)) == (averaged, 6, fits_run + 2)
    assert not np.allclose(alone[0], alone[1], atol=1e-3)
    assert continued == pytest.approx(np.mean(alone[:averaged], axis=0), abs=1e-3)
    assert steps.now <= seconds
    assert study.final().verdict.holdout.score > 0.8


def test_an_encoder_that_cannot_learn_in_time_gives_way(encoder, steps):
    study, remark = timed(steps, 10, WEAK, TUNED, encoder=encoder)
    assert (study.trials[1].state, study.trials[1].reason) == ("pruned", OUT_OF_TIME)
    assert steps.now <= 5
    assert "no time for fine-tuning" in remark


def test_an_encoder_that_is_too_large_to_win_is_not_trained(encoder, steps):
    study, remark = timed(steps, 100, WEAK, TUNED, encoder=encoder, require="megabytes<=0.05")
    assert "megabytes" in study.trials[1].reason
    assert (steps.events, remark) == ([], None)


def test_further_folds_are_fitted_while_validation_rows_are_few(encoder, monkeypatch):
    monkeypatch.setattr(trial, "_AMPLE_ROWS", 60)
    (only,) = searched(ROWS, space=space(TUNED), encoder=encoder, trials=1).ranked()
    assert only.name == "fine-tuned tiny (6 epochs), on 2 of 5 folds"
    assert len(only.fold_scores) == 2


class Killed(Inline):
    """Ends the search, or loses its worker once, when so many pieces of training have begun."""

    def __init__(self, after, lost=False):
        super().__init__()
        self.left, self.lost = after, lost

    def start(self, worker, task):
        self.left -= isinstance(task, ContinueFineTuning)
        if self.left == 0 and isinstance(task, ContinueFineTuning):
            if not self.lost:
                raise KeyboardInterrupt
            self._runner._session = None
            return self._answers.append((0, Failure("Its worker died.", lost=True)))
        return super().start(worker, task)


@pytest.mark.parametrize("lost", [False, True])
def test_training_goes_on_from_its_checkpoint(encoder, steps, monkeypatch, lost):
    from pilah.models.encoders.training import FineTuner

    monkeypatch.setattr(fits, "CHECKPOINT_SECONDS", 0)
    taken, step = [], FineTuner.step
    monkeypatch.setattr(FineTuner, "step", lambda *a: taken.append(a[3]) or step(*a))
    options = {"space": space(TUNED), "encoder": encoder, "trials": 1}
    if not lost:
        with pytest.raises(KeyboardInterrupt):
            searched(ROWS, Killed(15), **options)
    study = searched(ROWS, Killed(15, lost) if lost else None, **options)
    assert taken == pytest.approx((np.arange(48) + 0.5) / 48)
    assert study.trials[0].score > 0.75


def test_the_same_seed_gives_the_same_trial(encoder):
    options = {"space": space(TUNED), "encoder": encoder, "trials": 1}
    assert outline(searched(ROWS, name="a", **options)) == outline(
        searched(ROWS, name="b", **options)
    )


@pytest.mark.parametrize("lost", ["0-*", "0-holdout.npz", "0-all.npz"])
def test_a_lost_or_damaged_fit_is_made_again(encoder, lost):
    study = searched(ROWS, space=space(TUNED), encoder=encoder, trials=1)
    fit_final(Objective(study), study.trials[0])
    for file in (study.artifacts.path / "fits").glob(lost):
        content = file.read_bytes()
        file.write_bytes(content[:500] + bytes(10) + content[510:] if "all" in lost else b"")
    final = fit_final(Objective(study), study.trials[0])
    assert final.verdict.holdout.score > 0.8
    assert (study.model(final).predict(NEW) == NEW.label).mean() > 0.8


def test_an_encoder_that_has_changed_since_its_trial_is_refused(tmp_path):
    folder = tiny_bert(tmp_path / "own")
    study = searched(ROWS, space=space(TUNED), encoder=folder, trials=1)
    tiny_bert(folder, seed=1)
    with pytest.raises(PilahError, match="has changed since"):
        fit_final(Objective(study), study.trials[0])


def test_an_ensemble_with_an_encoder_is_registered_compared_and_used_offline(tmp_path, monkeypatch):
    folder = tiny_bert(tmp_path / "own")
    longer = {"classifier": {"fine-tune": {"learning_rate": 0.003, "epochs": 14, "frozen": 0}}}
    both = space(WEAK, longer, ensembles=[{"head": "blend", "thresholds": "prior"}])
    options = {"label": ["label", "mood"], "name": "s", "model": "m", "trials": 4}
    result = quick_search(cued(), space=both, encoder=folder, **options)
    (ensemble,) = (t for t in result.trials if t.members)
    assert ensemble.name.endswith("fine-tuned own and 1 model + thresholds, on 1 of 5 folds")
    pilah.register("s", trial=ensemble.number)
    assert list(pilah.compare("s").to_frame()["standing"])[-1] == "worse"
    assert "folds that both have" in pilah.compare("s").sheets()[-1].caption
    rows = dict(pilah.compare("s", rows="classifier").table.sheet().rows)
    assert ("§" in rows["fine-tune"], "§" in rows["multinomial-bayes"]) == (True, False)
    page = pilah.report("s").path.read_text("utf-8")
    assert "validated on only 1 of the splits" in page
    assert "transformer fine-tuning (pretrained model = own;" in page
    assert not list(Path("mlruns/studies").rglob("weights/*"))

    shutil.rmtree(folder)
    monkeypatch.setattr(socket.socket, "connect", None)
    exported = pilah.export("m@challenger", "out")
    assert any(pin.startswith("transformers==") for pin in exported.requirements)
    answers = pilah.load_model("m@challenger").answers(NEW)
    assert (answers.prediction_label == NEW.label).mean() > 0.8
    assert (answers.prediction_mood == NEW.mood).mean() > 0.8

    import mlflow
    from safetensors.numpy import load_file

    persistence._last_loaded.clear()
    served = mlflow.pyfunc.load_model("out").predict(NEW[["text"]].head(3))
    assert served.filter(like="prob").values == pytest.approx(
        answers.filter(like="prob").values[:3], abs=1e-4
    )
    words, _ = sorted(Path("out/data").glob("*.safetensors"), key=lambda f: f.stat().st_size)
    assert list(load_file(words)) == ["embeddings.word_embeddings.weight"]
    words.write_bytes(words.read_bytes()[:-2] + b"zz")
    persistence._last_loaded.clear()
    with pytest.raises(PilahError, match="is not the file that was saved"):
        pilah.load_model("out")


def test_an_encoder_is_ranked_against_others_on_the_same_fold(encoder):
    study = searched(ROWS, space=space(WEAK, TUNED), encoder=encoder, trials=2)
    weak, tuned = study.trials[0], study.trials[1]
    assert tuned.handicap == pytest.approx(weak.score - weak.fold_scores[0])
    for lead, first in ((0.01, 1), (-0.01, 0)):
        rival = replace(tuned, score=weak.fold_scores[0] + lead)
        assert min(weak, rival, key=lambda one: one.rank).number == first


def test_encoders_of_studies_with_other_metrics_are_compared_by_one(encoder):
    options = {"space": space(WEAK, TUNED), "encoder": encoder, "trials": 2}
    searched(ROWS, name="f1", **options)
    loss = searched(ROWS, name="loss", metric="neg_log_loss", **options).trials[1]
    assert np.log(1 / 3) < loss.score < 0
    # Their encoders are the same, so they tie, and keep the order of their studies.
    for names in (["f1", "loss"], ["loss", "f1"]):
        assert [one.study for one in pilah.compare(names).differences[:2]] == names


def test_an_encoder_that_does_not_load_fails_one_trial(tmp_path, encoder):
    shutil.copytree(encoder, tmp_path / "broken", ignore=shutil.ignore_patterns("*.safetensors"))
    study = searched(ROWS, space=space(WEAK, TUNED), encoder="broken", trials=2)
    assert "Could not load the encoder" in study.trials[1].reason
    shutil.copy(Path(encoder, "model.safetensors"), "broken")
    assert searched(ROWS, space=space(WEAK, TUNED), encoder="broken", trials=3).ranked()[0].epochs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "some/name"}, "Add --space semantic"),
        ({"encoder": "./absent", "space": "semantic"}, "neither a folder nor a name"),
        ({"encoder": ".", "space": "semantic"}, "has no config.json"),
    ],
)
def test_a_wrong_encoder_is_refused_before_the_search(options, message):
    with pytest.raises(InputError, match=message):
        designed(ROWS, **options)


@pytest.mark.parametrize(("language", "name"), [("id", "indobert"), ("en", "/roberta-base")])
def test_each_language_has_its_own_encoder_unless_one_is_given(language, name):
    def encoders(**options):
        listed = designed(ROWS, space="semantic", language=language, **options).candidates.start()
        return [v for one in listed for key, v in one.params.items() if key.endswith(".model")]

    assert name in encoders()[0]
    assert set(encoders(encoder="some/name")) == {"some/name"}


def test_embedding_that_would_overrun_is_given_up(encoder, monkeypatch):
    from pilah.execution.runner import TaskRunner

    pieces = []
    monkeypatch.setattr(embedding, "_PIECE_ROWS", 10)
    monkeypatch.setattr(TaskRunner, "_compute", lambda _, task: pieces.append(task) or (None, 50))
    meaning = {"features": "embeddings", "classifier": {"softmax": {"C": [1, 2]}}}
    study = searched(ROWS, space=space(WEAK, meaning), encoder=encoder, time="10m")
    assert [t.reason for t in study.ranked()] == [None, OUT_OF_TIME]
    assert len(pieces) < 7


def test_a_look_at_an_encoder_gives_its_final_score_and_leaves_its_fits_alone(encoder, monkeypatch):
    monkeypatch.setattr("pilah.workflows.looks._executor", lambda *_: Inline())
    study = searched(ROWS, space=TUNED, encoder=encoder, trials=1)
    before = {path: path.read_bytes() for path in study.artifacts.path.glob("fits/*")}
    looked = look_at_holdout(study, [0], Storage(None)).judged[0]
    assert before == {path: path.read_bytes() for path in study.artifacts.path.glob("fits/*")}
    assert looked.verdict.holdout == fit_final(Objective(study), study.trial(0)).verdict.holdout

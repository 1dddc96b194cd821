"""How often a model's checks stop or mark each task's own test rows, and what they cost."""

import time
import timeit
from contextlib import chdir

import pandas as pd
from measure import empty_folder, pilah, show
from quality import TASKS, described


def checks(data):
    for task in (data / "tasks" / name for name in TASKS):
        flags = ("--label", described(task)["label"], "--model", "m", "--time", "30s")
        with empty_folder() as folder:
            winner = pilah(folder, "search", task / "train.csv", *flags).json["best"]["name"]
            found = pilah(folder, "predict", "m/1", task / "test.csv", "-o", "out.csv").json
            reasons = pd.read_csv(folder / "out.csv")["review_reason"].dropna()
            with chdir(folder):
                costs = _costs(pd.read_csv(task / "test.csv"))
        show(
            task=task.name,
            winner=winner,
            rows=found["rows"],
            unanswered=found["unanswered"],
            marked=int((reasons != "near tie").sum()),
            reasons=found["reasons"],
            drift=found["drift"],
            **costs,
        )


def _costs(frame):
    """The checks' share of the processor time of `Model.answers`, for one row and for all."""
    from pilah import load_model

    model = load_model("m/1")
    return {
        "cost_of_one_row": round(_share(model, frame[:1], 30), 3),
        "cost_of_all_rows": round(_share(model, frame, 3), 3),
    }


def _share(model, frame, repeats):
    from pilah.models.checks.review import NEAR_TIE, near_ties, review_cells

    reviewed = model.review(frame)

    def check():
        review = review_cells(model.profile, reviewed.rows, frame)
        review.mark(NEAR_TIE, near_ties(reviewed.predictions, model.heads))
        review.reasons()

    alone, whole = (
        min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))
        for work in (check, lambda: model.answers(frame))
    )
    return alone / whole

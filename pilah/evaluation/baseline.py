"""The words for the baseline that every score is set against."""


def guessing(n_labels: int) -> str:
    """What the baseline does. Of several labels no class is the largest: it may be all noes."""
    if n_labels > 1:
        return "always guessing each label's commonest answer"
    return "always guessing the largest class"

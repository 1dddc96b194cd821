"""`pilah.explain`, which describes a model or, given rows, its answers to them."""

import os
from collections.abc import Sequence

from pilah.workflows.explanation.model import ModelDescription, describe_model
from pilah.workflows.use.references import ModelReference


def explain(
    model: ModelReference,
    *,
    output: str | os.PathLike[str] | None = None,
    trust: str | Sequence[str] = (),
) -> ModelDescription:
    """Describe a model in the columns, categories and units of the file that it was trained on.

    Parameters
    ----------
    model : str or path
        A name (its champion), `name@alias`, `name/3`, or a folder that `export` wrote.
    output : path
        A file to write the result to as well.
    trust : str or list of str
        Classes of your own that the model may hold, as `module.Class`.

    Returns
    -------
    ModelDescription
        The model's `members`, each described in its own way.

    Examples
    --------
    >>> described = pilah.explain("forum@challenger")
    >>> described.model
    'forum'
    """
    return describe_model(model, output=output, trust=trust)

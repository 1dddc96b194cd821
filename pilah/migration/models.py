"""Models of format 1, which were skops files that named each class by its module."""

import io
import zipfile

_MOVED = {
    "features": ("columns", "concepts", "counting", "embedding", "preparation", "weighting"),
    "classifiers": ("bayes", "boosting", "c45", "linear", "svm"),
}


def upgraded(data: bytes) -> bytes:
    """The saved model with today's module paths."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data
    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for package, modules in _MOVED.items() if name == "schema.json" else ():
                for module in modules:
                    moved = f'"pilah.models.{package}.{module}"'
                    content = content.replace(f'"pilah.models.{module}"'.encode(), moved.encode())
            new.writestr(name, content)
    return target.getvalue()

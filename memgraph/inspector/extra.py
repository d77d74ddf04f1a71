"""The `ui` extra is optional."""

from importlib.util import find_spec

NOT_INSTALLED = 'The inspector needs the "ui" extra: pip install ".[ui]"'


def is_installed() -> bool:
    return all(map(find_spec, ("starlette", "jinja2", "python_multipart", "uvicorn")))

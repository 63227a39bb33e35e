"""What a plain install leaves out, and how to ask for it."""

from importlib.util import find_spec

from toxcurate.errors import CurateError

_TRAIN_MODULES = ("torch", "transformers")


def has_train() -> bool:
    """Whether the `train` extra is installed. It is not imported, which takes seconds."""
    return all(find_spec(module) for module in _TRAIN_MODULES)


def require_train(purpose: str) -> None:
    """Refuse unless the `train` extra is installed. `purpose` starts the sentence, as in "Adapting"."""
    if not has_train():
        raise CurateError(
            f"{purpose} needs PyTorch and transformers, which a plain install leaves out. "
            "In your clone of toxcurate, run: pip install '.[train]'"
        )

"""What a plain install leaves out, and how to ask for it."""

from importlib.util import find_spec

from toxcurate.errors import CurateError

INSTALL_TRAIN = "To add toxcurate[train], run this in your clone of toxcurate: pip install '.[train]'"
TRAIN_MODULES = ("torch", "transformers", "accelerate")


def has_train() -> bool:
    """Whether the `train` extra is installed. It is not imported, which takes seconds."""
    return all(find_spec(module) for module in TRAIN_MODULES)


def require_train(purpose: str) -> None:
    """Refuse unless the `train` extra is installed. `purpose` starts the sentence, as in "Adapting"."""
    if not has_train():
        raise CurateError(
            f"{purpose} needs PyTorch and transformers, which a plain install leaves out. {INSTALL_TRAIN}"
        )


def require_packages(purpose: str, *packages: str) -> None:
    """The same for a few of that extra's packages, which can be had without PyTorch."""
    if not all(map(find_spec, packages)):
        raise CurateError(f"{purpose} needs more than a plain install. Run: pip install {' '.join(packages)}")

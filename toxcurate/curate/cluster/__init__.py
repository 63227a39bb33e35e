"""Transcribing and encoding on a Ray cluster. Ray is imported only when it is asked for."""

import importlib.util
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, TypeAlias

from toxcurate.errors import CurateError

if TYPE_CHECKING:
    from toxcurate.curate.cluster.jobs import Cluster

# False: no Ray. True: $RAY_ADDRESS, or else Ray on this machine. Or an address, or a cluster that is open.
RayChoice: TypeAlias = "bool | str | Cluster | None"


@contextmanager
def open_cluster(ray: RayChoice, *, gpus: bool = True) -> Iterator["Cluster | None"]:
    """The cluster's workers, and the models that they have loaded, last until the block ends."""
    if not ray or not isinstance(ray, bool | str):
        yield ray or None
        return
    if importlib.util.find_spec("ray") is None:
        raise CurateError(
            "Ray is not installed. Install toxcurate with its extra, as toxcurate[ray], or leave out --ray."
        )
    from toxcurate.curate.cluster.connection import connected
    from toxcurate.curate.cluster.jobs import Cluster
    from toxcurate.curate.cluster.pool import Pool

    with connected(None if ray is True else ray), closing(Pool(gpus)) as pool:
        yield Cluster(pool)

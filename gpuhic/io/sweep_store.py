"""A sweep's `ensembles/REGION.npz` files, from which later stages work with no Louvain run."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
import xxhash

from gpuhic.communities.ensemble import Ensemble
from gpuhic.communities.loci import Loci, SweptRegion
from gpuhic.communities.resampling import Resampled
from gpuhic.communities.scale import Scale
from gpuhic.errors import InputError
from gpuhic.genome.regions import Region
from gpuhic.io.results import file_name, read_record

STAGE = "hic sweep"
_SCALARS = ("gamma", "runs", "pai", "pai_se", "communities", "modularity")


def region_file(region: str) -> str:
    return f"ensembles/{file_name(region)}.npz"


def write_region(path: Path, swept: SweptRegion, ensembles: Mapping[float, Ensemble]) -> None:
    loci, scales = swept.loci, swept.scales.values()
    about = {
        "region": asdict(loci.region),
        "balancing": loci.balancing,
        "default_gammas": swept.default_gammas,
        "request": swept.request,
    }
    arrays: dict[str, Any] = {
        "about": json.dumps(about),
        "edges": loci.edges,
        "positions": loci.positions,
        "picture": loci.picture,
        **{name: [getattr(s, name) for s in scales] for name in (*_SCALARS, "mei", "partition")},
    }
    for gamma, ensemble in ensembles.items():
        smallest_type = np.min_scalar_type(ensemble.labels.max())
        arrays[f"labels_{gamma}"] = ensemble.labels.astype(smallest_type)
        arrays[f"modularity_{gamma}"] = ensemble.modularity
    _write_arrays(path, arrays)


def read_region(path: Path) -> SweptRegion:
    with opened(path) as stored:
        about = json.loads(stored["about"].item())
        region, gammas = Region(**about["region"]), about["default_gammas"]
        loci = Loci(
            region, stored["edges"], stored["positions"], about["balancing"], stored["picture"]
        )
        columns = [*(stored[n].tolist() for n in _SCALARS), stored["mei"], stored["partition"]]
    scales = {row[0]: Scale(*row) for row in zip(*columns, strict=True)}
    return SweptRegion(
        loci, scales, None if gammas is None else tuple(gammas), about.get("request")
    )


def read_ensemble(path: Path, gamma: float) -> Ensemble:
    with opened(path) as stored:
        return Ensemble(stored[f"labels_{gamma}"].astype(np.uint16), stored[f"modularity_{gamma}"])


def resampled_file(region: str) -> str:
    return f"ensembles/resampled/{file_name(region)}.npz"


def write_resampled(path: Path, resampled: Resampled) -> None:
    _write_arrays(path, asdict(resampled))


def read_resampled(path: Path) -> Resampled:
    with opened(path) as stored:
        return Resampled(**{field.name: stored[field.name][()] for field in fields(Resampled)})


def _write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """As `np.savez_compressed`, which takes three times as long, for files a seventh smaller."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


@contextmanager
def opened(path: Path, stage: str = STAGE) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            yield stored
    except (BadZipFile, EOFError, FileNotFoundError, KeyError, ValueError, zlib.error):
        raise InputError(
            f"{path} is missing or damaged. Delete it and run its gpuhic {stage} command again."
        ) from None


@dataclass(frozen=True)
class StoredSweep:
    """A finished sweep's directory."""

    path: Path
    record: dict[str, Any]
    regions: list[SweptRegion]

    @property
    def identity(self) -> str:
        """The same wherever the sweep is moved, and after it has been extended."""
        inputs = {name: file["fingerprint"] for name, file in self.record["inputs"].items()}
        decisive = json.dumps([inputs, self.record["parameters"]], sort_keys=True)
        return xxhash.xxh3_64_hexdigest(decisive.encode())

    def ensemble(self, region: str, gamma: float) -> Ensemble:
        return read_ensemble(self.path / region_file(region), gamma)


def open_sweep(path: Path) -> StoredSweep:
    record = read_record(path, STAGE)
    regions = [read_region(path / region_file(name)) for name in record["regions"]]
    return StoredSweep(path, record, regions)

"""Further public data sets, through the `bearing-datasets` package."""

from pathlib import Path

import bearing_datasets
from bearing_datasets.sources import DownloadError

from faultlib.errors import InputError, suggest
from faultlib.machines import HEALTHY
from faultlib.signals import Recording
from faultlib.storage import data_folder

_LABELS = {"normal": HEALTHY, "rolling_element": "ball"}


def load_public(name: str, channel: str | None = None) -> list[Recording]:
    """One channel of a set that `bearing-datasets list` shows, or of a definition's folder.

    The set is downloaded whole on first use. Labels are fault types, such as `inner`.
    """
    known = bearing_datasets.list_datasets()
    if name not in known and not Path(name).is_dir():
        raise InputError(f"unknown data set '{name}'. {suggest(name, known)}")
    root = data_folder() / "bearing-datasets"
    try:
        dataset = bearing_datasets.Dataset(bearing_datasets.build(name, root))
    except DownloadError as error:
        raise InputError(
            f"data set '{name}' was not downloaded ({error}). Run `bearing-datasets build {name}` "
            f"on a machine that is online, and copy the folder that it makes into {root}."
        ) from None
    table = dataset.metadata()
    channels = list(table["channel"].unique())
    if channel is None and len(channels) == 1:
        (channel,) = channels
    if channel not in channels:
        raise InputError(f"data set '{name}' needs a channel. {suggest(channel or '', channels)}")
    return [
        Recording(
            dataset.signal(row["signal_id"]),
            float(row["fs"]),
            rpm=row.get("speed_rpm"),
            label="+".join(_LABELS.get(kind, kind) for kind in row["fault_type"].split("+")),
            condition=str(row.get("operating_condition", row.get("load", ""))),
            unit=row.get("unit", ""),
            specimen=row.get("bearing_id", ""),
            source=f"{row['dataset']}/{row['signal_id']}",
        )
        for row in table[table["channel"] == channel].to_dict("records")
    ]

"""The store: the truth for everything finished."""

from pathlib import Path

from evalfarm.core.settings import Settings
from evalfarm.core.store.store import NotStored, Store, Stored, Unreadable

__all__ = ["NotStored", "Store", "Stored", "Unreadable", "open_store"]


def open_store(settings: Settings) -> Store:
    if settings.store.startswith("s3://"):
        from evalfarm.core.store.s3 import S3Store  # boto3 is slow to import

        return S3Store(settings.store, settings.s3_endpoint, settings.patience)
    from evalfarm.core.store.folder import FolderStore

    return FolderStore(Path(settings.store).absolute())

"""Give records numbers that are free."""

from collections.abc import Sequence

from harness.bugs.record import ID, Record
from harness.bugs.store import Store


def renumbered(records: Sequence[Record], store: Store) -> list[Record]:
    """The records as they would join a tracker. What they say of each other follows."""
    ids: dict[str, str] = {}
    for record in records:
        ids[record.id] = store.next_id(ids.values()) if store.files() else record.id
    texts = (ID.sub(lambda found: ids.get(found[0], found[0]), record.text) for record in records)
    names = (ids[record.id] + record.slug for record in records)
    return [Record(store.folder / name, text) for name, text in zip(names, texts, strict=True)]


def mend_duplicates(store: Store) -> list[str]:
    """Of two records with one id, a person's keeps it, or else the older."""
    done, seen = [], set()
    with store.editing():
        for record in sorted(store.records(), key=_claim):
            if record.id in seen:
                renamed = record.renumbered(store.next_id(), store.folder)
                store.save(renamed, in_place_of=record)
                done.append(f"{record.path.name} is now {renamed.id}")
            seen.add(record.id)
    return done


def _claim(record: Record) -> tuple[bool, str]:
    return record.get("reporter") == "fue-harness", record.get("reported")

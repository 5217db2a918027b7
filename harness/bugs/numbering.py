"""Give records numbers that are free."""

from harness.bugs.record import Record
from harness.bugs.store import Store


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

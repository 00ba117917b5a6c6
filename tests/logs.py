"""The export format of docs/formats.md, written a second time: what a forger would need."""
import hashlib
import json


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(value):
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def parse(text):
    """The events of an export, without its closing line."""
    return [json.loads(line) for line in text.split("\n")[:-2]]


def chain(events, run=None):
    """Copies of `events` with their numbers and hashes worked out anew."""
    chained = []
    for event in events:
        event = {**event, "run": run or event["run"], "seq": len(chained) + 1,
                 "prev": chained[-1]["hash"] if chained else None}
        del event["hash"]
        chained.append({**event, "hash": digest(event)})
    return chained


def export(events):
    closing = {"type": "closed", "format": 1, "run": events[-1]["run"], "events": len(events),
               "hash": events[-1]["hash"]}
    return "".join(canonical(line) + "\n" for line in [*events, closing])


def forge(events):
    """The export of edited events, with every hash and the plan's digest made to fit."""
    sealed = events[0]["data"]
    old, new = sealed["digest"], digest(sealed["plan"])
    return export(chain(json.loads(json.dumps(events).replace(old, new))))


def find(events, type, nth=0, **data):
    return [e for e in events if e["type"] == type and data.items() <= e["data"].items()][nth]

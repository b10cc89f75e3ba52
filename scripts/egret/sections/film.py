"""A player for a stretch of the Extended Gradient protocol, on the cluster's own topology."""

import math
from collections.abc import Iterator
from typing import Any

from egret.page import Section, render
from egret.results import Results, read_json

ORDER = 61
MEANINGS = {
    "hunt": "a hunter begins to look for the job's nodes.",
    "launch": "the hunter holds enough, and the job starts.",
    "end": "the job has ended.",
    "tick": "the node works out its proximity anew.",
    "node": "the node went down or came back.",
    "advert": "this is how far I am from a light node.",
    "ack": "your advert arrived.",
    "spawn": "look for one node for me.",
    "inquire": "reserve cores for me, if you are still light.",
    "confirm": "they are reserved.",
    "refuse": "I reserved nothing.",
    "report": "this is what I hold and queue for you.",
    "claim": "put me in your queue.",
    "recall": "a hunt whose turn comes first needs what you hold here.",
    "yield": "take it back.",
    "release": "I need nothing more from you.",
    "work": "this part of the job has no node yet.",
    "lend": "I cannot start yet, so serve jobs that will have ended when I can.",
}


def sections(results: Results) -> Iterator[Section]:
    runs = [] if results.kind == "sweep" else [run for run in results.runs if run.has("gradient.json")]
    record = read_json(runs[0].folder / "gradient.json") if runs else {}
    if not record.get("film"):
        return
    film = record["film"]
    classes = [group["name"] for group in runs[0].cluster["classes"]][:len(film["nodes"][0]) - 1]
    caption = ("A number is a node's proximity: its hops to a light node, as it believes. Grey nodes know of none, and "
               "a dark ring marks reserved cores. An orange ring marks a node that this hunt has found. Lines join the "
               "neighbours that hear each other's adverts.")
    yield Section("Watch the protocol", f"Every event under {runs[0].label}, from the start of one hunt on.",
                  [render("film.html", film=film, places=places(film, record["width"]), classes=classes,
                          meanings=MEANINGS, caption=caption)])


def places(film: Any, overlay_width: int) -> list[tuple[float, float]]:
    """Where to draw each node: a ring as a circle, a torus in layers side by side, anything else in rows."""
    count = len(film["nodes"])
    if count > 4 and all(len(others) == 2 for others in film["neighbours"]):
        radius, turn = count / (2 * math.pi), 2 * math.pi / count
        return [(round(radius * (1 + math.sin(node * turn)), 3), round(radius * (1 - math.cos(node * turn)), 3))
                for node in range(count)]
    width, height = film["torus"][:2] if len(film["torus"]) > 1 else (overlay_width, math.ceil(count / overlay_width))
    layers_in_a_row = math.ceil(math.sqrt(count / (width * height)))
    found: list[tuple[float, float]] = []
    for node in range(count):
        row, column = divmod(node // (width * height), layers_in_a_row)
        found.append((column * (width + 1) + node % width, row * (height + 1) + node // width % height))
    return found

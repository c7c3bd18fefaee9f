"""The labelling page's calls. They are blind: a clip is a random name and a length, and nothing more."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import FiniteFloat

from host_twin.binding import RATE_HZ
from host_twin.station import labelling
from host_twin.station.messages import Message, Name
from host_twin.station.store import Db, Row
from host_twin.station.web.site import site_of

router = APIRouter(prefix="/api/labels")


class Asked(Message):
    target: Name


class Undone(Asked):
    clip: Name | None = None


class Given(Asked):
    clip: Name
    answer: Name
    trim_s: tuple[FiniteFloat, FiniteFloat] | None = None


def _blind(db: Db, target: str, clip: Row | None) -> dict[str, Any]:
    shown = clip and {
        "name": clip["name"],
        "seconds": clip["samples"] / RATE_HZ,
        "trim_s": None if clip["trim_start_s"] is None else [clip["trim_start_s"], clip["trim_end_s"]],
    }
    return {"clip": shown, "waiting": labelling.count_waiting(db, target)}


@router.post("/next")
async def next_clip(request: Request, asked: Asked) -> dict[str, Any]:
    return await site_of(request).write(
        lambda db: _blind(db, asked.target, labelling.next_clip(db, asked.target))
    )


@router.post("/give")
async def give(request: Request, given: Given) -> dict[str, Any]:
    """Store a label, and reply with the next clip."""

    def work(db: Db) -> dict[str, Any]:
        labelling.label(db, given.clip, given.answer, given.trim_s)
        return _blind(db, given.target, labelling.next_clip(db, given.target))

    return await site_of(request).write(work)


@router.post("/undo")
async def undo(request: Request, undone: Undone) -> dict[str, Any]:
    """Reply with the clip whose label was taken back, or with none if there was no label."""
    return await site_of(request).write(
        lambda db: _blind(db, undone.target, labelling.undo(db, undone.target, undone.clip))
    )

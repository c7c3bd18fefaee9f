"""The sensor's side of docs/protocol.md. A reply leaves only after its upload has been committed."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from host_twin.binding.sensor_port import MAX_DATA_BYTES
from host_twin.station import ingest, models, sensors
from host_twin.station.messages import MAX_CLIP_BYTES, MAX_REPORT_BYTES, read_clip, read_report
from host_twin.station.store import now_ms
from host_twin.station.web.limits import check_length, read_body
from host_twin.station.web.site import site_of

MOST_CLIPS_AT_ONCE = 64

router = APIRouter(prefix="/api/v1")


def _sender(request: Request) -> int:
    site = site_of(request)
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    sensor = sensors.with_token(site.store.db, token.strip()) if scheme.lower() == "bearer" else None
    if sensor is None:
        raise HTTPException(401, "unknown or revoked token", {"WWW-Authenticate": "Bearer"})
    site.sensor_rate.take(sensor)
    return sensor


@router.post("/reports")
async def take_report(request: Request) -> Response:
    sensor, site = _sender(request), site_of(request)
    report, arrival_ms = read_report(await read_body(request, MAX_REPORT_BYTES)), now_ms()
    reply = await site.write(lambda db: ingest.take_report(db, sensor, report, arrival_ms))
    if report.records:
        site.troubles.pop("storage", None)
    return JSONResponse(reply)


@router.put("/clips/{key}")
async def take_clip(request: Request, key: str) -> Response:
    sensor, site = _sender(request), site_of(request)
    check_length(request, MAX_CLIP_BYTES)
    if site.store.is_nearly_full():
        raise HTTPException(507, "the station's disk is nearly full")
    if site.uploading_clips >= MOST_CLIPS_AT_ONCE:
        raise HTTPException(503, f"{MOST_CLIPS_AT_ONCE} clips are arriving already", {"Retry-After": "1"})
    site.uploading_clips += 1
    try:
        description, samples = read_clip(await read_body(request, MAX_CLIP_BYTES))
        if description.id != key:
            raise HTTPException(400, "the clip's id is not the one in its address")
        await site.write(lambda db: ingest.take_clip(db, sensor, description, samples))
    finally:
        site.uploading_clips -= 1
    return JSONResponse({"ok": True})


@router.get("/models/{checksum}")
async def give_model(
    request: Request,
    checksum: str,
    offset: Annotated[int, Query(ge=0)] = 0,
    size: Annotated[int, Query(ge=1, le=MAX_DATA_BYTES)] = MAX_DATA_BYTES,
) -> Response:
    _sender(request)
    if not (model := models.find(site_of(request).store.db, checksum)):
        raise HTTPException(404, "no such model")
    return Response(model.chip_bytes[offset : offset + size], media_type="application/octet-stream")

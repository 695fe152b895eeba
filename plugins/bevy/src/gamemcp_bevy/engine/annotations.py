"""Writing entities' names on a picture."""

from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

from gamemcp_bevy.engine.geometry.sightings import Sighting

MOST_LABELS = 40
_LONGEST_LABEL = 28
_Box = tuple[float, float, float, float]


def annotate(image: Image.Image, sightings: Iterable[Sighting]) -> list[Sighting]:
    """Label as many as fit without covering each other, and return those."""
    size = max(11, image.height // 45)
    font, pen = ImageFont.load_default(size), ImageDraw.Draw(image, "RGBA")
    taken: list[_Box] = []
    labelled = []
    for sighting in sightings:
        name, x, y = sighting
        text = " ".join(name.split())
        text = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."
        width, height = pen.textlength(text, font) + 6, size + 5
        left = max(min(x - width / 2, image.width - width), 0)
        places = [(left, top, left + width, top + height) for top in (y - 1.4 * height, y + 0.4 * height)]
        free = (box for box in places if box[1] >= 0 and box[3] <= image.height and not _overlaps(box, taken))
        dot = (x - 2.5, y - 2.5, x + 2.5, y + 2.5)
        if not _overlaps(dot, taken) and (box := next(free, None)):
            pen.rectangle(box, fill=(0, 0, 0, 175))
            pen.text((box[0] + 3, box[1] + 1), text, font=font, fill="white")
            pen.ellipse(dot, fill="white", outline="black")
            taken += [box, dot]
            labelled.append(sighting)
        if len(labelled) == MOST_LABELS:
            break
    return labelled


def _overlaps(box: _Box, others: Iterable[_Box]) -> bool:
    return any(
        box[0] < right and left < box[2] and box[1] < bottom and top < box[3] for left, top, right, bottom in others
    )

"""Where an image lies in a network's input, and how large that is."""

from typing import NamedTuple

from framehawk.detectors.neural.onestage.contract import Contract, Fit, rounded_up

Size = tuple[int, int]

# Each shape costs a compilation, so the short side is trimmed to one of these shares of the long one.
TRIMS = (9 / 16, 3 / 4, 1)


class Letterbox(NamedTuple):
    input_hw: Size
    left: int
    top: int
    width: int
    height: int


def letterbox(
    contract: Contract, image_wh: Size, input_size: int | None, padding: str = "trimmed"
) -> Letterbox:
    """`padding` is "full", as for the file's own shape, "trimmed", or "least"."""
    pixels, (width, height) = contract.pixels, image_wh
    own_height, own_width = contract.size_hw
    longest = max(contract.size_hw)
    if pixels.largest_side and not input_size:
        smallest = 0 if pixels.fill == 0 else longest
        input_size = max(min(max(image_wh), pixels.largest_side), smallest)
    growth = (input_size or longest) / longest
    if pixels.fit is Fit.UNPADDED:
        scale = growth * min((pixels.shortest_side or longest) / min(image_wh), longest / max(image_wh))
        # As transformers does, the short side is rounded and the long one is rounded down.
        sides = (int(side * scale + (0.5 if side == min(image_wh) else 1e-6)) for side in image_wh)
        width, height = (max(side // pixels.stride, 1) * pixels.stride for side in sides)
        return Letterbox((height, width), 0, 0, width, height)
    room_wh = own_width * growth, own_height * growth
    full_wh = [rounded_up(round(side), pixels.stride) for side in room_wh]
    if pixels.fit is Fit.STRETCH:
        return Letterbox((full_wh[1], full_wh[0]), 0, 0, *full_wh)
    scale = min(room_wh[0] / width, room_wh[1] / height)
    fitted_wh = [max(round(side * scale), 1) for side in image_wh]
    shares = TRIMS if padding == "trimmed" else TRIMS[-1:]
    input_wh = [
        rounded_up(side, pixels.stride)
        if padding == "least"
        else min(step for share in shares if (step := rounded_up(full * share, pixels.stride)) >= side)
        for side, full in zip(fitted_wh, full_wh, strict=True)
    ]
    is_centred = pixels.fit is Fit.CENTRE
    left, top = ((room - side) // 2 * is_centred for room, side in zip(input_wh, fitted_wh, strict=True))
    return Letterbox((input_wh[1], input_wh[0]), left, top, *fitted_wh)

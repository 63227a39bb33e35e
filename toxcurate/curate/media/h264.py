"""Just enough of H.264's syntax (ITU-T H.264, 7.3) to put x264's pictures into another encoder's stream.

A second sequence parameter set in one track makes some players restart their decoder, or stop. So the slice
headers that x264 writes are rewritten to suit the stream's own set.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

SLICE, KEY_SLICE, SEQUENCE_SET, PICTURE_SET = 1, 5, 7, 8  # types of unit

_START_CODE = b"\0\0\1"
_NEEDS_ESCAPE = re.compile(rb"\x00\x00(?=[\x00-\x03])")
_BASELINE, _MAIN, _HIGH = 66, 77, 100  # the profiles that browsers play
_KEY_FRAME_IDS = 1000  # ours start here, since two key frames in a row must differ in theirs


class Unsuitable(ValueError):
    """The stream is damaged, or uses something that x264's pictures cannot be mixed with."""


def split_units(packet: bytes) -> list[bytes]:
    """The units between the start codes of an Annex B packet."""
    return [unit for part in packet.split(_START_CODE) if (unit := part.rstrip(b"\0"))]


def join_units(units: Iterable[bytes]) -> bytes:
    return b"".join(b"\0" + _START_CODE + unit for unit in units)


def unit_type(unit: bytes) -> int:
    return unit[0] & 31


class _Bits:
    """Reads a unit's fields from the front."""

    def __init__(self, unit: bytes) -> None:
        payload = unit[1:].replace(b"\0\0\3", b"\0\0")
        self._header, self._value, self._left = unit[:1], int.from_bytes(payload), 8 * len(payload)

    def fixed(self, count: int) -> int:
        if count > self._left:
            raise Unsuitable
        self._left -= count
        field = self._value >> self._left
        self._value ^= field << self._left
        return field

    def golomb(self) -> int:
        return self.fixed(2 * (self._left - self._value.bit_length()) + 1) - 1

    def after(self, *fields: str) -> bytes:
        """The unit with these bits in place of those that have been read."""
        head, padding = "".join(fields), (self._value & -self._value).bit_length() - 1
        length = len(head) + self._left - padding
        value = (int(head, 2) << self._left | self._value) >> padding << -length % 8
        return self._header + _NEEDS_ESCAPE.sub(b"\0\0\3", value.to_bytes((length + 7) // 8))


def _golomb(number: int) -> str:
    return f"{number + 1:b}".zfill(2 * (number + 1).bit_length() - 1)


def _wrapped(number: int, bits: int) -> str:
    return f"{number % 2**bits:0{bits}b}" if bits else ""


@dataclass(frozen=True)
class _Sequence:
    id: int
    number_bits: int  # of a slice's frame number
    order_bits: int  # of its picture order count; 0 where that follows from the frame number
    geometry: tuple[int, ...]  # the size in macroblocks, and what is cropped from it


def _read_sequence(unit: bytes) -> _Sequence:
    bits = _Bits(unit)
    profile, _, id = bits.fixed(8), bits.fixed(16), bits.golomb()
    # Only 8-bit 4:2:0, without scaling matrices, which x264's pictures would inherit.
    if profile not in (_BASELINE, _MAIN) and (
        profile != _HIGH or (bits.golomb(), bits.golomb(), bits.golomb(), bits.fixed(2)) != (1, 0, 0, 0)
    ):
        raise Unsuitable
    number_bits, order_type = bits.golomb() + 4, bits.golomb()
    order_bits = bits.golomb() + 4 if order_type == 0 else 0
    references, _, width, height = bits.golomb(), bits.fixed(1), bits.golomb(), bits.golomb()
    progressive, _, cropped = bits.fixed(1), bits.fixed(1), bits.fixed(1)
    if order_type not in (0, 2) or max(number_bits, order_bits) > 16 or not (references and progressive):
        raise Unsuitable
    crop = [bits.golomb() if cropped else 0 for _ in range(4)]
    return _Sequence(id, number_bits, order_bits, (width, height, *crop))


class Graft:
    """Rewrites x264's packets for the stream with `sets`, its one sequence and one picture parameter set.

    x264 must write no B-frames, and CAVLC, whose data need not start on a byte.
    """

    def __init__(self, sets: tuple[bytes, bytes], x264_header: bytes) -> None:
        own = {unit_type(unit): unit for unit in split_units(x264_header)}
        self._own, self._host = _read_sequence(own[SEQUENCE_SET]), _read_sequence(sets[0])
        if self._own.geometry != self._host.geometry:
            raise Unsuitable
        self._picture_set = _golomb(0 if _Bits(sets[1]).golomb() else 1)
        bits = _Bits(own[PICTURE_SET])
        bits.golomb(), bits.golomb()
        self.header = join_units([*sets, bits.after(self._picture_set, _golomb(self._host.id))])
        self._number = 0  # of the frame, from the last key frame

    def rewrite(self, packet: bytes) -> bytes:
        [unit] = (unit for unit in split_units(packet) if unit_type(unit) in (SLICE, KEY_SLICE))
        bits, is_key = _Bits(unit), unit_type(unit) == KEY_SLICE
        first_block, slice_type, _ = bits.golomb(), bits.golomb(), bits.golomb()
        bits.fixed(self._own.number_bits)
        self._number = 0 if is_key else self._number + 1
        rewritten = bits.after(
            _golomb(first_block) + _golomb(slice_type) + self._picture_set,
            _wrapped(self._number, self._host.number_bits),
            _golomb(_KEY_FRAME_IDS + bits.golomb()) if is_key else "",
            _wrapped(2 * self._number, self._host.order_bits),
        )
        return join_units([rewritten])

"""Seeded fuzzing. A damaged file gives an error, or else the sound file's values."""

import struct
import zlib

import numpy as np
import pyBigWig
import pytest

from gpuhic.chip import bin_track
from gpuhic.errors import GpuhicError, InputError
from gpuhic.io.bigwig.binning import Binner
from gpuhic.io.bigwig.blocks import _libdeflate
from gpuhic.io.bigwig.index import open_bigwig

SIZE = 4_000
EVERY_BIN, A_VIEW = np.array([[0, SIZE // 20]]), np.array([[70, 74]])


def section(start, kind, rng):
    starts, values = start + 30 * np.arange(8), rng.normal(size=8).astype("<f4").view("<u4")
    columns = {1: [starts, starts + 25, values], 2: [starts, values], 3: [values]}[kind]
    header = struct.pack("<5IBxH", 0, start, start + 235, 30, 25, kind, 8)
    return header + np.column_stack(columns).astype("<u4").tobytes()


def sound_sections():
    rng = np.random.default_rng(0)
    return [section(250 * number, 1 + number % 3, rng) for number in range(12)]


def assemble(sections, compress=True, bounds=None):
    """A bigWig with an index of two levels, written from the format's description."""
    chroms = struct.pack("<4IQ8xBxH4sII", 0x78CA8C91, 1, 4, 8, 1, 1, 1, b"chr1", 0, SIZE)
    data, blocks, entries = 64 + len(chroms), b"", []
    for content, bound in zip(sections, bounds or sections, strict=True):
        stored, (start, end) = (
            zlib.compress(content) if compress else content,
            struct.unpack_from("<4xII", bound),
        )
        entries.append(struct.pack("<4IQQ", 0, start, 0, end, data + 8 + len(blocks), len(stored)))
        blocks += stored
    index = data + 8 + len(blocks)
    leaves = [struct.pack("<BxH", 1, len(e)) + b"".join(e) for e in (entries[:6], entries[6:])]
    tree = struct.pack("<IIQ32xBxH", 0x2468ACE0, 6, len(entries), 0, 2)
    for offset in (index + 100, index + 100 + len(leaves[0])):
        tree += struct.pack("<4IQ", 0, 0, 0, SIZE, offset)
    header = struct.pack("<IHHQQQ20xI8x", 0x888FFC26, 4, 0, 64, data, index, 1024 * compress)
    count = struct.pack("<Q", len(entries))
    return header + chroms + count + blocks + tree + b"".join(leaves) + header[:4]


def outcome(path, content, stretches=EVERY_BIN):
    """The bins, or None for an error that names the file."""
    path.write_bytes(content)
    try:
        with open_bigwig(path) as file:
            (chrom,) = file.chrom_sizes
            return Binner(file, 20, "median").bins(chrom, stretches)
    except InputError as error:
        if str(path) not in str(error):
            raise
        return None


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.bw"


@pytest.mark.parametrize("compress", [True, False])
def test_the_assembled_file_reads_as_in_pybigwig(path, compress):
    ours = outcome(path, assemble(sound_sections(), compress))
    with pyBigWig.open(str(path)) as file:
        bases = np.nan_to_num(file.values("chr1", 0, SIZE, numpy=True))
    np.testing.assert_allclose(ours, np.median(bases.reshape(-1, 20), axis=1), rtol=1e-6)


@pytest.mark.parametrize("stretches", [EVERY_BIN, A_VIEW])
def test_no_changed_byte_gives_a_wrong_value(path, stretches):
    content, rng = assemble(sound_sections()), np.random.default_rng(1)
    expected, errors = outcome(path, content, stretches), 0
    for at in set(range(len(content))) - set(range(108, 112)):  # Nothing repeats the chrom's size.
        for change in (1 << rng.integers(8), rng.integers(1, 256)):
            damaged = bytearray(content)
            damaged[at] ^= change
            if (bins := outcome(path, damaged, stretches)) is None:
                errors += 1
            else:
                assert (bins == expected).all(), f"byte {at} ^ {change}"
    assert errors > len(content) / 2


def test_no_overwritten_stretch_gives_a_wrong_value(path):
    content, rng = assemble(sound_sections()), np.random.default_rng(2)
    expected = outcome(path, content)
    for _ in range(1_000):
        at, length = rng.integers(112, len(content)), rng.integers(2, 200)
        filler = [bytes(length), b"\xff" * length, rng.bytes(length)][rng.integers(3)]
        bins = outcome(path, content[:at] + filler + content[at + length :])
        assert bins is None or (bins == expected).all()


@pytest.mark.parametrize("compress", [True, False])
def test_garbled_sections_behind_a_sound_checksum_never_crash(path, compress):
    rng, results = np.random.default_rng(3), []
    for _ in range(1_000):
        sections, which = sound_sections(), rng.integers(12)
        garbled = bytearray(sections[which])
        for at in rng.integers(len(garbled), size=rng.integers(1, 4)):
            garbled[at] = rng.choice([0, 255, rng.integers(256)])
        sections[which] = garbled
        results.append(outcome(path, assemble(sections, compress, sound_sections())))
    assert 300 < sum(bins is None for bins in results) < 1_000


def test_every_cut_before_the_closing_mark_is_an_error(path):
    content = assemble(sound_sections())
    assert all(outcome(path, content[:length]) is None for length in range(len(content) - 4))


def test_a_cut_in_the_zoom_levels_is_an_error(path):
    with pyBigWig.open(str(path), "w") as file:
        file.addHeader([("chr1", 1_000_000)])
        file.addEntries("chr1", 0, values=np.sin(np.arange(10_000)).tolist(), span=10, step=10)
    content = path.read_bytes()
    assert outcome(path, content[:-4]) is not None
    assert all(outcome(path, content[:cut]) is None for cut in range(1, len(content) - 40, 211))


def test_an_index_that_points_to_itself_ends(path):
    content = bytearray(assemble(sound_sections()))
    (index,) = struct.unpack_from("<Q", content, 24)
    struct.pack_into("<Q", content, index + 68, index + 48)
    path.write_bytes(content)
    with pytest.raises(InputError, match="circle"):
        bin_track(path, "chr1")


def test_overlapping_intervals_are_refused(path):
    rng = np.random.default_rng(0)
    path.write_bytes(assemble([section(0, 1, rng), section(100, 1, rng)]))
    with pytest.raises(InputError, match=r"chr1:100 .* overlap"):
        bin_track(path, "chr1")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n<!DOCTYPE html><title>403</title>", "a web page"),
        (b"chr1\t0\t10\t1.5\n", "not a bigWig"),
        (b"\xeb\xf2\x89\x87" + bytes(80), "a bigBed"),
        (b"\x1f\x8b" + bytes(80), "gzip"),
        (b"", "empty"),
    ],
)
def test_other_formats_are_named(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        bin_track(path, "chr1")


def test_a_deflate_package_without_libdeflates_functions_is_named():
    with pytest.raises(GpuhicError, match=r"libdeflate_gone.*pip install"):
        _libdeflate("gone", None, 0)

import gzip
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cooler
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gpuhic.errors import InputError, ResourceError
from gpuhic.io.matrices.formats import open_map
from tests.io.matrices import maps
from tests.io.matrices.laid_out_hic import lay_out_hic
from tests.io.matrices.maps import BIN, COUNTS, GENOME, read


def gzipped(write):
    def write_gzipped(path, genome):
        plain = write(path.with_suffix(""), genome)
        path.write_bytes(gzip.compress(plain.read_bytes()))
        return path

    return write_gzipped


def dump(path, genome):
    return maps.write_rows(path, maps.dump_table(genome["chr22"]))


def dense(path, genome):
    return maps.write_rows(path, pd.DataFrame(genome["chr22"]))


def npy(path, genome):
    np.save(path, genome["chr22"])
    return path


WHOLE_GENOME = {
    "map.cool": maps.write_cool,
    "map.hic": maps.write_hic,
    "v6.hic": lambda path, genome: lay_out_hic(path, 6, genome),
    "v7.hic": lambda path, genome: lay_out_hic(path, 7, genome),
    "v8.hic": lambda path, genome: lay_out_hic(path, 8, genome),
    "map.matrix": maps.write_hicpro,
    "map.matrix.gz": gzipped(maps.write_hicpro),
}
WRITERS = WHOLE_GENOME | {
    "dump.txt": dump,
    "dump.txt.gz": gzipped(dump),
    "dense.txt": dense,
    "dense.txt.gz": gzipped(dense),
    "dense.npy": npy,
    "dense.npy.gz": gzipped(npy),
}
OPTIONS = {"resolution": BIN, "chroms": ("chr22",)}


@pytest.fixture(scope="module", params=WRITERS)
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("maps") / "my données (2)"
    folder.mkdir()
    return WRITERS[request.param](folder / f"a {request.param}", GENOME)


@pytest.mark.parametrize("chrom", ["chr22", "22", "Chr22"])
def test_every_format_gives_the_counts_under_either_name(saved, chrom):
    counts = read(saved, chrom, **OPTIONS)
    assert counts.dtype == np.float32
    assert_array_equal(counts, COUNTS)


def test_any_range_of_bins_is_that_block_from_any_thread(saved):
    contact_map = open_map(str(saved), **OPTIONS)
    ranges = [range(*sorted(ends)) for ends in np.random.default_rng(0).integers(0, 34, (25, 2))]
    ranges += [range(0), range(29, 30), range(31, 33)]
    with ThreadPoolExecutor(3) as pool:
        blocks = pool.map(partial(contact_map.counts, "chr22"), ranges)
    for bins, block in zip(ranges, blocks, strict=True):
        assert_array_equal(block, np.pad(COUNTS, (0, 4))[np.ix_(bins, bins)])


def test_sizes_are_exact_only_where_the_file_states_them(saved):
    contact_map = open_map(str(saved), **OPTIONS)
    is_stated = saved.name.removeprefix("a ") in WHOLE_GENOME
    assert contact_map.sizes_are_exact == is_stated
    assert contact_map.chrom_sizes == (maps.lengths(GENOME) if is_stated else {"chr22": 30 * BIN})
    assert (contact_map.bins_path is not None) == ("matrix" in saved.name)
    assert contact_map.weight_names() == []
    assert contact_map.weights("chr22", range(30), "weight") is None


def test_an_unknown_chromosome_is_refused_with_the_choices(saved):
    with pytest.raises(InputError, match=r"no chromosome chr9\. Choose from .*chr22"):
        open_map(str(saved), **OPTIONS).counts("chr9", range(3))


def test_a_region_too_large_for_memory_is_refused(saved):
    with pytest.raises(ResourceError, match="Use larger bins"):
        open_map(str(saved), **OPTIONS).counts("chr22", range(10**7))


def test_a_file_that_is_cut_short_is_refused_when_opened(saved):
    content = saved.read_bytes()
    half = content[: len(content) // 2]
    if saved.name in ("a dump.txt", "a map.matrix"):  # A list cut after a whole line looks whole.
        half = half[: half.rindex(b"\n") + 3]
    cut = saved.with_name("cut " + saved.name)
    cut.write_bytes(half)
    bins = open_map(str(saved), **OPTIONS).bins_path
    with pytest.raises(InputError, match="cut short"):
        open_map(str(cut), bins=bins, **OPTIONS)


@pytest.mark.parametrize("name", ["map.cool", "map.hic", "map.matrix"])
def test_other_genomes_keep_their_names_and_x_is_not_chrx(tmp_path, name):
    names = ["2L", "IV", "X", "chrX", "NA", "001"]
    genome = {chrom: maps.random_counts(8 + seed, seed) for seed, chrom in enumerate(names)}
    path = WRITERS[name](tmp_path / name, genome)
    assert list(open_map(str(path)).chrom_sizes) == names
    for chrom, counts in genome.items():
        assert_array_equal(read(path, chrom), counts)
    assert_array_equal(read(path, "chr2L"), genome["2L"])


@pytest.mark.parametrize("name", ["map.cool", "map.hic", "dump.txt.gz", "dense.npy"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n<!DOCTYPE html>\n<html><body>404 1 2 3</body></html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"", "is empty"),
    ],
)
def test_a_failed_download_is_named_as_one(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_map(str(tmp_path / name))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04\x14\0\0\0", "archive"),
        (b"# Only a comment\n", "holds no contacts"),
        (b"Access denied\n", "not a contact map"),
        (b"chr1\t0\t100\tchr1\t100\t200\t5\n" * 20, "not a contact map"),
        ("0\t0\t5\n".encode("utf-16"), "not UTF-8"),
        (gzip.compress(b"HIC\0\x08\0\0\0"), "Decompress it"),
    ],
)
def test_what_is_no_map_is_refused_with_the_reason(tmp_path, content, cause):
    (tmp_path / "map").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_map(str(tmp_path / "map"), **OPTIONS)


def test_options_that_do_not_apply_to_the_format_are_refused(tmp_path):
    with pytest.raises(InputError, match="Leave out --bins"):
        open_map(str(maps.write_cool(tmp_path / "a.cool")), bins=tmp_path / "bins.bed")
    with pytest.raises(InputError, match="not a cooler file"):
        open_map(f"{dump(tmp_path / 'a.txt', GENOME)}::/resolutions/{BIN}")


@pytest.mark.parametrize(
    "name",
    [
        "GM12878.hg19.100kb.cis.cool",
        "formats/GM12878.chr21_chr22.v9.hic",
        "formats/chr22_100kb.RAWobserved",
        "formats/GM12878.chr22.100kb.dense.txt.gz",
    ],
)
def test_real_chr22_is_the_same_in_every_format(real_data, name):
    store = cooler.Cooler(str(real_data / "hic/GM12878.hg19.100kb.cis.cool"))
    counts = open_map(str(real_data / "hic" / name), resolution=BIN).counts("22", range(514))
    assert_array_equal(counts, store.matrix(balance=False).fetch("chr22"))


# The contacts of the upper triangle, as cooler, hictkpy and pandas sum them.
@pytest.mark.parametrize(
    ("name", "resolution", "chrom", "contacts"),
    [
        ("GM12878_insitu_primary_2_5mb_hic2cool051.cool", None, "22", 32050719),
        ("calder_chr21_chr22.mcool", 100000, "chr22", 4007741),
        ("missing_norms.v8.hic", 500000, "chr22", 580),
        ("straw_test.v8.hic", 2500000, "chr22", 29267),
        ("test_chr22.v8.hic", 100000, "chr22", 27174),
        ("HIC001.NONE.chr22.100000.txt.gz", None, "22", 3875119),
        ("HIC002.NONE.chr22.100000.txt.gz", None, "22", 4891458),
        ("duan.SC.10000.raw_sub.matrix", None, "chr04", 750520.0),
        ("hicpro_test_matrix.matrix", None, "chr22", 645.0125),
    ],
)
def test_real_files_of_other_tools_give_their_contacts(
    real_data, name, resolution, chrom, contacts
):
    counts = read(real_data / "hic/formats" / name, chrom, resolution=resolution)
    assert np.triu(counts).sum(dtype=float) == pytest.approx(contacts, rel=1e-7)


@pytest.mark.parametrize(
    "name", ["chr22_100kb.KRnorm", "duan.SC.10000.raw_sub.bed", "hicpro_test_matrix.bed"]
)
def test_real_files_that_go_beside_a_map_are_not_taken_for_one(real_data, name):
    with pytest.raises(InputError, match="is not a contact map"):
        open_map(str(real_data / "hic/formats" / name), **OPTIONS)


@pytest.mark.parametrize("size", [1, 63, 64, 65, 200])
def test_either_triangle_is_mirrored_and_one_odd_cell_is_named_at_any_size(tmp_path, size):
    counts, path = maps.random_counts(200)[:size, :size] + 1, tmp_path / "chr22.npy"
    for part in (np.triu(counts), np.tril(counts), np.where(np.tri(size), counts, np.nan), counts):
        np.save(path, part)
        assert_array_equal(read(path, resolution=BIN), counts)
    if size > 1:
        counts[size - 1, size // 3] += 5
        np.save(path, counts)
        pair = f"chr22:{size // 3 * BIN:,} and chr22:{(size - 1) * BIN:,} have"
        with pytest.raises(InputError, match=pair):
            read(path, resolution=BIN)

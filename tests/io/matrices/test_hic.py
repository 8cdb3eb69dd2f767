import hictkpy
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpuhic.errors import InputError
from gpuhic.io.matrices.formats import open_map
from tests.io.matrices.laid_out_hic import lay_out_hic
from tests.io.matrices.maps import BIN, COUNTS, GENOME, random_counts, read, write_hic


def test_several_resolutions_need_a_choice_and_floats_are_kept(tmp_path):
    path = write_hic(tmp_path / "a.hic", {"chr22": COUNTS / 8}, (BIN, 2 * BIN), np.float64)
    with pytest.raises(InputError, match="one of: 100000, 200000"):
        open_map(str(path))
    assert_array_equal(read(path, resolution=BIN), COUNTS / 8)
    assert read(path, resolution=2 * BIN).shape == (15, 15)


@pytest.mark.parametrize("version", [6, 7, 8])
def test_vectors_come_as_stored_and_a_chromosome_may_lack_one(tmp_path, version):
    kr, vc = np.linspace(0.5, 2, 30), np.linspace(3, 4, 17)
    kr[3] = np.nan
    # Juicer may store one value more than there are bins.
    vectors = {("KR", "chr22"): np.r_[kr, 0], ("VC", "chr21"): vc, ("VC", "chr22"): kr * np.nan}
    contact_map = open_map(str(lay_out_hic(tmp_path / "a.hic", version, GENOME, vectors)))
    assert contact_map.weight_names() == ["KR", "VC"]
    assert_array_equal(contact_map.weights("22", range(2, 30), "KR"), kr[2:])
    assert_array_equal(contact_map.weights("chr21", range(17), "vc"), vc)
    assert contact_map.weights("chr21", range(17), "KR") is None
    assert contact_map.weights("chr22", range(30), "VC") is None


@pytest.mark.parametrize("version", [6, 7, 8, 9])
def test_every_form_of_block_and_any_view_reads_as_in_hictkpy(tmp_path, version):
    counts, rng = random_counts(70, version), np.random.default_rng(version)
    path = lay_out_hic(tmp_path / "a.hic", version, {"chr1": COUNTS, "chr2": counts})
    assert_array_equal(hictkpy.File(path, BIN).fetch("chr2").to_numpy(), counts)
    contact_map = open_map(str(path))
    for start, stop in [(0, 70), *np.sort(rng.integers(71, size=(60, 2)))]:
        found = contact_map.counts("chr2", range(start, stop))
        assert_array_equal(found, counts[start:stop, start:stop])


def test_juicers_files_read_as_in_hictkpy(real_data):
    paths = sorted((real_data / "hic" / "formats").glob("*.hic"))
    assert len(paths) == 4
    for path in paths:
        for size in (size for size in hictkpy.MultiResFile(path).resolutions() if size >= 25_000):
            theirs = hictkpy.File(path, size)
            chrom = open_map(str(path), resolution=int(size)).own_name("22")
            expected = theirs.fetch(chrom, count_type="float32").to_numpy()
            assert_array_equal(read(path, chrom, resolution=int(size)), expected)


@pytest.mark.parametrize("version", [8, 9])
def test_a_download_with_a_hole_of_zeros_gives_no_wrong_count(tmp_path, version):
    path = lay_out_hic(tmp_path / "a.hic", version, {"chr22": COUNTS})
    content = path.read_bytes()
    first_block, footer = content.index(b"\x78\x9c"), int.from_bytes(content[8:16], "little")
    for at in range(first_block, footer - 64, 13):
        path.write_bytes(content[:at] + bytes(64) + content[at + 64 :])
        with pytest.raises(InputError, match=r"a\.hic is damaged"):
            read(path)


def test_a_chromosome_with_no_contacts_is_all_zero(tmp_path):
    path = lay_out_hic(tmp_path / "a.hic", 8, {"chr22": COUNTS, "chrY": np.zeros((5, 5))})
    assert_array_equal(read(path, "chrY"), np.zeros((5, 5)))


@pytest.mark.parametrize(
    ("genome_id", "assembly"),
    [("mm10", "mm10"), ("/ref/hg38.chrom.sizes", "hg38"), ("/ref/chrom.sizes", None), ("", None)],
)
def test_the_assembly_is_a_name_and_never_a_path(tmp_path, genome_id, assembly):
    path = lay_out_hic(tmp_path / "a.hic", 8, GENOME, genome_id=genome_id)
    assert open_map(str(path)).assembly == assembly


@pytest.mark.parametrize("version", [5, 10])
def test_other_versions_are_refused(tmp_path, version):
    with pytest.raises(InputError, match=f"version {version}, and gpuhic reads versions 6 to 9"):
        open_map(str(lay_out_hic(tmp_path / "a.hic", version, GENOME)))


def test_a_download_that_ends_in_zeros_is_not_an_empty_map(tmp_path):
    path = lay_out_hic(tmp_path / "a.hic", 8, GENOME)
    content = path.read_bytes()
    path.write_bytes(content[:500].ljust(len(content), b"\0"))
    with pytest.raises(InputError, match="cut short"):
        open_map(str(path))


def test_juicers_own_vector_flattens_the_rows_when_it_divides(real_data):
    contact_map = open_map(str(real_data / "hic/formats/straw_test.v8.hic"))
    counts, kr = contact_map.counts("chr2", range(98)), contact_map.weights("chr2", range(98), "KR")
    sums = np.nansum(counts / np.outer(kr, kr), axis=1)[np.isfinite(kr)]
    assert sums.std() / sums.mean() < 1e-3

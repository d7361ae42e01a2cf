import errno
import importlib.util
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

from evoroc.runtime.compiled import awaits_caching, kernel


@pytest.fixture
def source(tmp_path):
    (source := tmp_path / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    return source


@pytest.fixture
def loaded(source):
    def loaded():
        spec = importlib.util.spec_from_file_location("doubling", source)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return kernel(module.double)

    return loaded


def test_a_kernel_awaits_caching_until_it_has_run_and_again_once_its_source_changes(source, loaded):
    assert awaits_caching(double := loaded())
    assert double(4) == 8
    assert not awaits_caching(loaded())
    source.write_text("def double(x):\n    return x + x + 0\n")
    assert awaits_caching(loaded())


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_damaged_cache_is_compiled_again_and_mended(suffix, kept, loaded):
    (first := loaded())(4)
    [file] = Path(first.stats.cache_path).glob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:kept])
    assert not awaits_caching(again := loaded()) and again(4) == 8
    assert again.stats.cache_misses and not awaits_caching(loaded())


def test_a_full_disk_costs_only_the_cache_and_never_revives_older_code(source, loaded, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    loaded()(4)
    source.write_text("def double(x):\n    return 3 * x + 0\n")
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", full)
    assert [loaded()(4), loaded()(4)] == [12, 12]
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert loaded()(4) == 12

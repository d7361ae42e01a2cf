import importlib.util

from evoroc.runtime.compiled import awaits_caching, kernel


def test_a_kernel_awaits_caching_until_it_has_run_and_again_once_its_source_changes(tmp_path):
    def loaded():
        spec = importlib.util.spec_from_file_location("doubling", source)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return kernel(module.double)

    (source := tmp_path / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    assert awaits_caching(double := loaded())
    assert double(4) == 8
    assert not awaits_caching(loaded())
    source.write_text("def double(x):\n    return x + x + 0\n")
    assert awaits_caching(loaded())

"""A library whose last release no longer imports is copied from, as if all its names were gone."""

import pytest

from invented import Release, make_venv
from old_library import setting_in

FIELD = '''
    import warnings

    from ..vocab import Vocab


    class Field:
        def __init__(self, words):
            """Numbers the words."""
            warnings.warn("Field will be retired soon.", UserWarning)
            self.vocab = Vocab(words)

        def tokenize(self, text):
            import some_tokenizer

            return some_tokenizer.split(text)


    class Batch:
        size = 2
'''
OLD = {
    "torchtext/__init__.py": "from . import data, vocab",
    "torchtext/data/__init__.py": "from .field import Batch, Field",
    "torchtext/data/field.py": FIELD,
    "torchtext/vocab.py": "class Vocab:\n    def __init__(self, words):\n        self.itos = words",
}
LEGACY = {name.replace("text/", "text/legacy/"): text for name, text in OLD.items()}
NEW = {
    "torchtext/__init__.py": "raise OSError('libtorchtext.so: undefined symbol')",
    "torchtext/data/__init__.py": "",
    "torchtext/vocab.py": "class Vocab:\n    pass",
}
USE = "print({}Field('ab').vocab.itos)\n"


@pytest.fixture
def setting(box, monkeypatch, tmp_path):
    with setting_in(box, monkeypatch, tmp_path) as made:
        yield made


def published(setting, old=OLD, version="0.8.1"):
    return setting.publish(Release("torchtext", version, old), Release("torchtext", "0.18.0", NEW))


@pytest.mark.parametrize(
    ("imported", "prefix"),
    [
        ("import torchtext", "torchtext.data."),
        ("import torchtext.data", "torchtext.data."),
        ("import torchtext as tt", "tt.data."),
        ("from torchtext import data", "data."),
        ("from torchtext.data import *", ""),
        ("from torchtext.data import Field", ""),
    ],
)
def test_each_way_to_import_it_is_mended(setting, imported, prefix):
    mended = published(setting).write(f"{imported}\n{USE.format(prefix)}").mend()
    assert "from vendored" in mended
    assert "warn" not in setting.box.read("vendored/torchtext_data_field.py")
    assert setting.report()["findings"] == []


def test_the_legacy_package_is_copied(setting):
    published(setting, {"torchtext/__init__.py": "", **LEGACY}, "0.10.0")
    mended = setting.write("from torchtext.legacy import data\n" + USE.format("data.")).mend()
    assert mended.startswith("from vendored import torchtext_legacy_data as data\n")


def test_it_need_not_be_installed(setting):
    published(setting).new = make_venv(setting.folder / "bare")
    assert "vendored" in setting.write("from torchtext.data import Field\n" + USE.format("")).mend()


def test_an_idle_import_stays_only_if_another_file_needs_its_copy(setting):
    main = "from torchtext.data import Batch, Field\nprint(Batch.size)\n"
    assert "import Batch\n" in published(setting).write(main).mend()
    other = {"other.py": "import torchtext\n" + USE.format("torchtext.data.")}
    mended = setting.write(main, other).mend()
    assert mended.startswith("from vendored.torchtext_data import Batch, Field\n")


def test_a_release_that_imports_is_left_alone(setting):
    published(setting)
    setting.new = setting.old
    setting.write("from torchtext.data import Field\n" + USE.format(""))
    assert setting.report()["findings"] == []


def test_a_run_does_not_list_the_idle_parts_of_a_copy(setting):
    published(setting).write("from torchtext.data import Field\n" + USE.format(""))
    command = "--", str(setting.new.python), "main.py"
    shown = setting.box.autofix("run", "--in-place", "--download", *command, status=0).stdout
    assert "vendored" in setting.box.read("main.py")
    assert "never reached" not in shown

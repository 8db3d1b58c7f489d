"""The loading scripts that Datasets ran until 4.0. Their builder classes still work."""

import hashlib
import importlib
import inspect
import os
import sys
import types

import datasets


def load_dataset_builder(path, name=None, data_dir=None, data_files=None, **options):
    """As `datasets.load_dataset_builder`, which no longer takes a loading script."""
    folder, file = os.path.split(os.path.abspath(path))
    if not file.endswith(".py"):
        return datasets.load_dataset_builder(path, name, data_dir, data_files, **options)
    with open(path, "rb") as script:
        digest = hashlib.sha256(script.read()).hexdigest()
    # A package of its own lets the script import the files beside it.
    package = types.ModuleType(f"dataset_script_{digest}")
    package.__path__ = [folder]
    sys.modules.setdefault(package.__name__, package)
    module = importlib.import_module(f"{package.__name__}.{file[:-3]}")
    builders = [
        value
        for value in vars(module).values()
        if inspect.isclass(value)
        and issubclass(value, datasets.DatasetBuilder)
        and not inspect.isabstract(value)
    ]
    builder = next((each for each in builders if each.__module__ == module.__name__), builders[0])
    for unused in ("download_config", "download_mode", "revision", "trust_remote_code"):
        options.pop(unused, None)
    options.update(config_name=name, data_dir=data_dir, data_files=data_files, hash=digest)
    try:
        return builder(base_path=folder, **options)
    except FileNotFoundError:  # Early releases looked for `data_files` in the working directory.
        return builder(base_path=os.getcwd(), **options)


def load_dataset(path, name=None, data_dir=None, data_files=None, split=None, **options):
    """As `datasets.load_dataset`, which no longer runs a loading script."""
    if not str(path).endswith(".py"):
        return datasets.load_dataset(path, name, data_dir, data_files, split, **options)
    streaming, in_memory = options.pop("streaming", False), options.pop("keep_in_memory", False)
    keys = ("download_config", "download_mode", "verification_mode", "num_proc")
    preparation = {key: options.pop(key, None) for key in keys}
    builder = load_dataset_builder(path, name, data_dir, data_files, **options)
    if streaming:
        return builder.as_streaming_dataset(split=split)
    builder.download_and_prepare(**preparation)
    return builder.as_dataset(split=split, in_memory=bool(in_memory))

"""The tokenizer method that writes the vocabulary's own files."""

import os
import shutil
import tempfile


def save_vocabulary(tokenizer, save_directory, filename_prefix=None):
    """Writes `vocab.txt` or its like, which the method of a fast tokenizer no longer does."""
    if not getattr(tokenizer, "is_fast", False):
        options = {"filename_prefix": filename_prefix} if filename_prefix else {}
        return type(tokenizer).save_vocabulary(tokenizer, save_directory, **options)
    name = tokenizer.vocab_files_names.get("vocab_file", "")
    with tempfile.TemporaryDirectory() as scratch:
        if name.endswith(".model"):
            name = f"{filename_prefix}-{name}" if filename_prefix else name
            files = [shutil.copyfile(tokenizer.vocab_file, os.path.join(scratch, name))]
        else:
            files = tokenizer.backend_tokenizer.model.save(scratch, filename_prefix)
        return tuple(shutil.copy(file, save_directory) for file in files)

"""What `Trainer` used to do before it resumed."""

import os


def checkpoint_or_none(folder):
    """The folder if it holds a saved training state. Otherwise None, which starts afresh."""
    files = ("trainer_state.json", "optimizer.pt")
    has_state = folder and any(os.path.isfile(os.path.join(folder, name)) for name in files)
    return folder if has_state else None

"""Which paths the snapshot covers, and which are left as the command leaves them."""

import os
from typing import List, Sequence

from .places import is_under

RUNS_FOLDER = ".autofix-runs"
STORE_PREFIX = ".autofix-snapshot"
# To turn the project's own history back would undo a commit that the user made meanwhile.
_NEVER_TOUCHED = (".git", ".hg", ".svn")
_INSTALLED = {"__pycache__", "site-packages", "dist-packages"}
_COMPILER_FOLDERS = ("torchinductor_", "torch_extensions")

# Libraries keep downloads and compiled code here, which no run should have to make again.
_CACHES_UNDER = {
    "XDG_CACHE_HOME": ("~/.cache", "autofix clip matplotlib pip torch uv whisper"),
    "HF_HOME": ("~/.cache/huggingface", "hub modules transformers xet"),
}
_CACHE_VARIABLES = """
    HF_HUB_CACHE HUGGINGFACE_HUB_CACHE MPLCONFIGDIR NLTK_DATA PIP_CACHE_DIR PYTHONPYCACHEPREFIX
    TORCH_EXTENSIONS_DIR TORCH_HOME TORCHINDUCTOR_CACHE_DIR TRANSFORMERS_CACHE TRITON_CACHE_DIR
""".split()
_OTHER_FOLDERS = "/proc /sys ~/.matplotlib ~/.nv ~/.torch ~/.triton ~/nltk_data".split()


def library_folders() -> List[str]:
    folders = _OTHER_FOLDERS + [os.environ.get(name, "") for name in _CACHE_VARIABLES]
    for variable, (usual, names) in _CACHES_UNDER.items():
        for base in filter(None, (usual, os.environ.get(variable))):
            folders += [os.path.join(base, name) for name in names.split()]
    return [os.path.realpath(os.path.expanduser(each)) for each in folders if each]


class Extent:
    def __init__(self, roots: Sequence[str], home: str, libraries: Sequence[str]) -> None:
        """`roots` are the project's folders. All paths are real paths."""
        self.roots, self.home, self.libraries = roots, home, libraries

    def enters(self, folder: str, name: str) -> bool:
        """Whether a name in a covered folder is covered too."""
        # The hidden folders of a home belong to other programs, which may be running.
        if folder == self.home and name.startswith("."):
            return False
        return name not in _NEVER_TOUCHED or folder not in self.roots

    def covers(self, path: str) -> bool:
        for root in self.roots:
            if path == root or is_under(path, root):
                return self.enters(root, path[len(root) + 1 :].partition(os.sep)[0])
        return False

    def is_left_alone(self, path: str) -> bool:
        """Whether a path outside the snapshot is a cache or a repository, which is not put back."""
        own = [os.path.join(root, name) for root in self.roots for name in _NEVER_TOUCHED]
        if any(path == each or is_under(path, each) for each in [*self.libraries, *own]):
            return True
        prefixes = (*_COMPILER_FOLDERS, STORE_PREFIX)
        return any(name in _INSTALLED or name.startswith(prefixes) for name in path.split(os.sep))

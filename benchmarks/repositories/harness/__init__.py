"""What the drivers share. It pins chance and reports numbers, and it repairs nothing.

Importing it moves the process into a scratch folder with no network, and sends the repository's
own output to stderr. It runs on Python 3.7 with torch 1.4, and on today's releases.
"""

import atexit
import functools
import json
import os
import runpy
import shutil
import socket
import sys
import tempfile
import threading
import traceback

ROOT = os.getcwd()
TMP = tempfile.mkdtemp()
_REPORT, sys.stdout = sys.stdout, sys.stderr


def say(label, *numbers):
    """Prints a line of `expected.txt`."""
    print(label, *[f"{float(number):.4f}" for number in numbers], file=_REPORT, flush=True)


def place(path):
    """Makes the folder for a file, and returns the file's path."""
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    return path


def write(path, content):
    """Writes text as it is, and anything else as JSON."""
    with open(place(path), "w", encoding="utf-8") as file:
        file.write(content if isinstance(content, str) else json.dumps(content))


def script(name, *arguments):
    """Runs one of the repository's scripts as a user would, and returns its globals.

    The arguments are split at spaces.
    """
    path = os.path.join(ROOT, name)
    sys.path.insert(0, os.path.dirname(path))
    sys.argv = [path, *" ".join(map(str, arguments)).split()]
    return runpy.run_path(path, run_name="__main__")


def after_init(cls, action):
    """Calls `action` with each new instance of the class."""
    original = cls.__init__

    @functools.wraps(original)
    def init(self, *args, **kwargs):
        original(self, *args, **kwargs)
        action(self)

    cls.__init__ = init


def _refuse_network(*args, **kwargs):
    raise OSError("A driver never uses the network.")


def _give_up(failure):
    """Leaves at once, as another thread could wait for the dead one for ever."""
    traceback.print_exception(*failure[:3])
    sys.stderr.flush()
    shutil.rmtree(TMP, True)
    os._exit(1)


atexit.register(shutil.rmtree, TMP, True)
os.chdir(TMP)
os.environ.update(
    HOME=TMP,
    HF_HOME=os.path.join(TMP, "hf"),
    TORCH_HOME=os.path.join(TMP, "torch"),
    HF_HUB_OFFLINE="1",
    HF_DATASETS_OFFLINE="1",
    HF_EVALUATE_OFFLINE="1",
    TRANSFORMERS_OFFLINE="1",
    TOKENIZERS_PARALLELISM="false",
    WANDB_DISABLED="true",
    CUDA_VISIBLE_DEVICES="",
    OMP_NUM_THREADS="1",
    MPLBACKEND="Agg",
)
socket.socket.connect = _refuse_network
threading.excepthook = _give_up

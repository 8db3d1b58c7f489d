import pathlib
import sys
import tempfile

import torch

from fixtures import fill, show

site = tempfile.TemporaryDirectory()
pathlib.Path(site.name, "zoo.py").write_text(pathlib.Path("zoo.txt").read_text())
sys.path.insert(0, site.name)
zoo = __import__("zoo")

student, judge = zoo.Tagger(), zoo.Tagger()
fill(student)
fill(judge)
for first in range(2):
    ids = torch.tensor([first, 4, 2])
    scores = student(ids=ids)
    with torch.no_grad():
        wanted = judge(ids=ids, shift=1)
    (scores - wanted).pow(2).sum().backward()
show("grad", student.table.weight.grad)
site.cleanup()

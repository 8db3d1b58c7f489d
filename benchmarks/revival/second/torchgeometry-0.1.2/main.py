import torch
import torchgeometry as tgm


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


angles = torch.tensor([[0.3, -0.2, 0.9], [2.5, 0.4, -0.1], [0.1, 2.9, 0.2]], requires_grad=True)
rotations = tgm.angle_axis_to_rotation_matrix(angles)
quaternions = tgm.rotation_matrix_to_quaternion(rotations[:, :3])
quaternions.sum().backward()
show("quaternions", quaternions)
show("grad", angles.grad)
corners = torch.tensor([[[0.0, 0.0], [7.0, 0.0], [7.0, 7.0], [0.0, 7.0]]])
moved = torch.tensor([[[0.6, 0.3], [6.2, 1.1], [6.7, 6.4], [0.2, 5.9]]])
show("homography", tgm.get_perspective_transform(corners, moved))

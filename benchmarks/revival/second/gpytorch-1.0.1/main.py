import gpytorch
import torch


def show(label, values):
    print(label, " ".join("%.4f" % v for v in values.detach().reshape(-1).tolist()))


class Model(gpytorch.models.ExactGP):
    def __init__(self, x, y, likelihood):
        super().__init__(x, y, likelihood)
        self.mean = gpytorch.means.ConstantMean()
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())

    def forward(self, x):
        return gpytorch.distributions.MultivariateNormal(self.mean(x), self.kernel(x))


x = torch.linspace(0, 1, 12)
y, likelihood = (x * 6).sin(), gpytorch.likelihoods.GaussianLikelihood()
model = Model(x, y, likelihood)
evidence = gpytorch.mlls.ExactMarginalLogLikelihood(likelihood, model)
optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
for _ in range(3):
    optimizer.zero_grad()
    loss = -evidence(model(x), y)
    loss.backward()
    optimizer.step()
show("loss", loss)
model.eval()
with torch.no_grad(), gpytorch.settings.fast_pred_var():
    prediction = model(torch.tensor([0.25, 0.8]))
show("mean", prediction.mean)
show("variance", prediction.variance)
with gpytorch.settings.max_cholesky_size(0):
    root = model.kernel(x[::3] * 4).add_jitter().root_decomposition()
    show("lanczos", root.evaluate().diag())

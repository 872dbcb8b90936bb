import numpy as np
import pytest
import torch

from helpers import check_error_module

STUDENT = """
def module(z, t, m):
    n, c = t.shape
    alpha = np.exp(z[:, :m]) / np.exp(z[:, :m]).sum(1, keepdims=True)
    sigma, miss = np.exp(z[:, m : 2 * m]), z[:, 2 * m :].reshape(n, m, c) - t[:, None]
    ratio = (miss**2).sum(2) / sigma**2
    ell = np.log(alpha / sigma**c) - ratio / 2 - c / 2 * np.log(2 * np.pi)
    E = -np.logaddexp.reduce(ell, axis=1)
    pi = np.exp(ell + E[:, None])
    d_mu = (pi / sigma**2)[..., None] * miss
    return E, np.hstack([alpha - pi, -pi * (ratio - c), d_mu.reshape(n, -1)])
"""


def mark(old="", new=""):
    names = {"np": np}
    exec(STUDENT.replace(old, new), names)
    check_error_module(names["module"])


def test_right_answers_pass(capsys):
    mark()
    mark("return E,", "return E #")
    assert (
        capsys.readouterr().out == "E and all three gradients are right.\nE is right.\n"
    )


@pytest.mark.parametrize(
    "old, new, words",
    [
        (" - c / 2 * np.log(2 * np.pi)", "", "E is wrong. The constant"),
        ("sigma**c", "sigma", "two targets:\n- E is wrong. σ needs the power c"),
        ("alpha - pi", "pi - alpha", ":\n- The logits' gradient is wrong. Its sign"),
        ("ratio - c", "ratio - 1", "two targets:\n- The log widths' .* not − 1.$"),
        ("(pi / sigma**2)", "(pi / sigma)", ":\n- The centres' .* by σ², not σ"),
        ("(pi / sigma**2)", "(pi / 7)", ":\n- The centres' gradient is wrong.$"),
        ("d_mu.reshape", "d_mu.swapaxes(1, 2).reshape", "component by component"),
        ("logaddexp.reduce(ell, axis=1)", "log(np.exp(ell).sum(1))", "log-sum-exp"),
        ("return E,", "return E.mean(),", "one loss a row"),
    ],
)
def test_each_slip_is_named(old, new, words):
    with pytest.raises(AssertionError, match=words):
        mark(old, new)


def test_a_right_gradient_of_another_loss_is_not_called_wrong():
    def laplace(z, t, m):
        z = torch.tensor(z, requires_grad=True)
        logits, log_b, mu = z.tensor_split([m, 2 * m], dim=1)
        misses = (mu.reshape(len(z), m, -1) - torch.tensor(t)[:, None]).abs().sum(2)
        log_phi = -misses / log_b.exp() - t.shape[1] * (log_b + np.log(2))
        E = -(logits.log_softmax(1) + log_phi).logsumexp(1)
        return E.detach().numpy(), torch.autograd.grad(E.sum(), z)[0].numpy()

    with pytest.raises(AssertionError, match="δ is right for your E") as error:
        check_error_module(laplace)
    assert "gradient is wrong" not in str(error.value)


def test_a_function_of_two_arguments_gets_advice():
    with pytest.raises(TypeError, match="lambda z, t, m"):
        check_error_module(lambda z, t: 0)

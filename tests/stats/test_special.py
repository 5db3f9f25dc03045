import numpy as np
import pytest
import scipy.special

from arena.results.stats.special import Z_95, expit, t_95


@pytest.mark.parametrize("freedom", [0.1, 0.5, 1, 2.7, 10, 300, 4095, 1e6, 1e9])
def test_students_t_agrees_with_scipy(freedom):
    assert t_95(freedom) == pytest.approx(scipy.special.stdtrit(freedom, 0.975), rel=2e-7)


@pytest.mark.filterwarnings("error")
def test_the_others_agree_with_scipy():
    log_odds = np.array([-1e4, -700, -3.5, 0, 1e-9, 40, 1e4])
    np.testing.assert_allclose(expit(log_odds), scipy.special.expit(log_odds), rtol=1e-14)
    assert pytest.approx(scipy.special.ndtri(0.975), rel=1e-14) == Z_95

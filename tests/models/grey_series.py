"""The series that the grey papers work through."""

import numpy as np

# Yang, Yu and Li 2019, doi 10.12677/CSA.2019.94091: 2017-04 to 2018-03, then two months held out.
CHENGDU = np.array([9403.0, 9636, 9839, 9992, 10185, 10562, 11068, 11617, 12034, 12375, 12542, 12825])
CHENGDU_LATER = np.array([13036.0, 13147])
# Zheng and Zheng: inbound visitors, 2010 to 2017.
SHANGHAI = np.array([8.5112, 8.1757, 8.004, 7.574, 7.913, 8.0016, 8.5437, 8.7301])
# Gao and Fang, doi 10.3969/j.issn.1001-3695.2018.01.0004.
LIANZIYA = np.array([0.2, 4.2, 5, 6.2, 9.8, 9.8, 12.6, 10.3, 15.9, 15.4])


def mape(fitted, actual):
    return 100 * np.abs(fitted / actual - 1).mean()

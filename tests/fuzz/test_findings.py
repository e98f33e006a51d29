"""Inputs that once got past a parser."""

import numpy as np
import pytest

from hushmove import ModelError
from hushmove_server.model import Model
from tests.fuzz.model import ENTRIES, sealed


@pytest.mark.parametrize("kind", [np.complex64, np.bool_, np.int64, np.float16])
def test_weights_of_another_type_are_refused_though_the_checksum_fits(kind):
    with pytest.raises(ModelError):
        Model.from_bytes(sealed(ENTRIES | {"output_bias": ENTRIES["output_bias"].astype(kind)}))

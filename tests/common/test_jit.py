import subprocess
import sys

LOOP = """
import sys
import numpy as np
from scalynet.common.jit import jit

@jit
def doubled(x):
    return np.arange(x) * 2

print(doubled(3).tolist(), "numba.np.arraymath" in sys.modules, len(doubled.stats.cache_hits))
print(doubled(2.0).tolist())
"""


def test_a_second_run_loads_the_code_without_the_compiler(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)

    def run():
        command = [sys.executable, tmp_path / "loop.py"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert run() == "[0, 2, 4] True 0\n[0.0, 2.0]\n"
    assert run() == "[0, 2, 4] False 1\n[0.0, 2.0]\n"
